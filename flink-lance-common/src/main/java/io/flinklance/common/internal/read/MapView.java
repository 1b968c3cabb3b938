package io.flinklance.common.internal.read;

import io.flinklance.common.internal.types.TypeParts;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Shows maps as MAP or MULTISET. Flink's generated code accepts only its own two map classes, so each map is built. */
final class MapView extends ColumnView {
    private final MemorySegment offsets;
    private final ColumnView keys;
    private final ColumnView values;

    MapView(ViewInput source) {
        super(source);
        List<FieldVector> entry = ((MapVector) source.vector()).getDataVector().getChildrenFromFields();
        List<LogicalType> types = TypeParts.keyAndValue(source.type());
        offsets = borrow(source.vector().getOffsetBuffer());
        keys = child(entry.get(0), types.get(0), "key");
        values = child(entry.get(1), types.get(1), "value");
    }

    @Override
    Object value(int row) {
        int end = offset(offsets, false, row + 1);
        Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
        for (int i = offset(offsets, false, row); i < end; i++) {
            entries.put(keys.get(i), values.get(i));
        }
        return new GenericMapData(entries);
    }
}
