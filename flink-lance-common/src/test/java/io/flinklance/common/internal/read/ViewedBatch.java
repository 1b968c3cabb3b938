package io.flinklance.common.internal.read;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.ValueVector;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** The {@link BatchRows} of plain vectors, which are paired with a type's fields by position. */
public record ViewedBatch(BatchRows rows) implements AutoCloseable {
    public static ViewedBatch of(List<? extends ValueVector> vectors, RowType type) {
        return new ViewedBatch(new BatchRows(IntStream.range(0, type.getFieldCount())
                .mapToObj(i -> ColumnView.of(vectors.get(i), type.getTypeAt(i)))
                .toArray(ColumnView[]::new)));
    }

    public RowData row(int index) {
        return rows.row(index, RowKind.INSERT);
    }

    /** A row that does not depend on the batch. */
    public GenericRowData copy(int index) {
        return ((RowView) row(index)).copy(index);
    }

    @Override
    public void close() {
        rows.close();
    }
}
