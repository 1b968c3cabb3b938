package io.flinklance.common.internal.read;

import java.util.List;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.types.RowKind;

/** Shows structs as ROW, with children matched by name. */
final class StructView extends ColumnView {
    private final RowView view;

    StructView(ViewInput source) {
        super(source);
        StructVector struct = (StructVector) source.vector();
        List<String> names = LogicalTypeChecks.getFieldNames(source.type());
        List<LogicalType> types = LogicalTypeChecks.getFieldTypes(source.type());
        ColumnView[] fields = new ColumnView[names.size()];
        for (int i = 0; i < fields.length; i++) {
            fields[i] = child(struct.getChild(names.get(i)), types.get(i), names.get(i));
        }
        view = new RowView(fields);
    }

    @Override
    Object reusableValue(int row) {
        return view.moveTo(row, RowKind.INSERT);
    }

    @Override
    Object value(int row) {
        return view.copy(row);
    }
}
