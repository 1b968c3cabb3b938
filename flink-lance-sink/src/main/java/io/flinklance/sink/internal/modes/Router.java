package io.flinklance.sink.internal.modes;

import java.io.Serializable;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Chooses the writer of a row. Rows from one upstream subtask reach a writer in their order. */
public interface Router extends Serializable {
    /** Returns a number from 0 to {@code channels - 1}. */
    int channel(RowType type, RowData row, int channels);
}
