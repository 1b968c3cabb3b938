package io.flinklance.common.internal.read;

import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** Holds the rows of one batch. It does not own the vectors, and must be closed before they are freed or refilled. */
public final class BatchRows implements AutoCloseable {
    private final ColumnView[] columns;
    private final RowView view;

    public BatchRows(ColumnView... columns) {
        this.columns = columns.clone();
        this.view = new RowView(this.columns);
    }

    /**
     * Returns a view that, like the rows and vectors in it, is valid until the next call. That is all that Flink asks
     * with object reuse on; with it off, Flink copies the row before the next operator sees it.
     */
    public RowData row(int index, RowKind kind) {
        return view.moveTo(index, kind);
    }

    @Override
    public void close() {
        for (ColumnView column : columns) {
            column.release();
        }
    }
}
