package io.flinklance.sink.internal.modes;

import java.io.Serializable;
import java.util.function.ToLongFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Chooses the writer of a row. Rows from one upstream subtask reach a writer in their order. */
public interface Router extends Serializable {
    /** Returns what hashes the rows of a type. Rows with the same hash go to the same writer, whatever their types. */
    ToLongFunction<RowData> hashOf(RowType type);
}
