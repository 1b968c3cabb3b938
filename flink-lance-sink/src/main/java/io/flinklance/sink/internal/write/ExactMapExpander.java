package io.flinklance.sink.internal.write;

import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.InputSchemas;
import io.flinklance.sink.internal.spi.ModeWriter;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Turns a map into the columns of just its own keys. A fill needs that: {@link MapExpander} pads a row with nulls for
 * the keys of other rows, and a fill would take those for values.
 */
final class ExactMapExpander<P> implements ModeWriter<P> {
    private static final int MAX_TYPES = 1024;

    private final ModeWriter<P> target;
    private final int mapPosition;
    private final KeyColumns keys;
    private final ArrayData.ElementGetter valueGetter;
    private final ProjectedRowData declared;
    private final JoinedRowData expanded = new JoinedRowData();
    private final Map<List<Integer>, RowType> types = new HashMap<>();

    ExactMapExpander(SinkSettings settings, InputSchemas schemas, ModeWriter<P> target) {
        RowType input = settings.fixedType().orElseThrow();
        String column = settings.find(LanceSinkOptions.EXPAND_COLUMN).orElseThrow();
        int position = input.getFieldIndex(column);
        MapType map = (MapType) input.getTypeAt(position);
        this.target = target;
        this.mapPosition = position;
        this.keys = new KeyColumns(column, settings.fixedColumns().orElseThrow(), map.getValueType(), schemas);
        this.valueGetter = ArrayData.createElementGetter(map.getValueType().copy(true));
        this.declared = ProjectedRowData.from(IntStream.range(0, input.getFieldCount())
                .filter(i -> i != position)
                .toArray());
    }

    @Override
    public void write(RowType type, RowData row) {
        MapData map = row.isNullAt(mapPosition) ? null : row.getMap(mapPosition);
        int[] columns = keys.columnsOf(map);
        List<Integer> present = Arrays.stream(columns, 0, map == null ? 0 : map.size())
                .sorted()
                .boxed()
                .toList();
        GenericRowData values = new GenericRowData(present.size());
        if (map != null) {
            ArrayData entries = map.valueArray();
            for (int i = 0; i < present.size(); i++) {
                values.setField(
                        Collections.binarySearch(present, columns[i]), valueGetter.getElementOrNull(entries, i));
            }
        }
        if (types.size() == MAX_TYPES) {
            types.clear();
        }
        expanded.replace(declared.replaceRow(row), values).setRowKind(row.getRowKind());
        target.write(types.computeIfAbsent(present, keys::rowType), expanded);
    }

    @Override
    public List<P> prepareCommit() {
        types.clear();
        keys.clear();
        return target.prepareCommit();
    }

    @Override
    public void close() {
        target.close();
    }
}
