package io.flinklance.sink.internal.modes;

import io.flinklance.internal.connector.WriteResult;
import io.flinklance.sink.internal.RejectedRecordException;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * The work of one writer subtask. It keeps no Flink state: all it has taken in leaves as parts at
 * each checkpoint.
 */
public interface ModeWriter extends AutoCloseable {
    /**
     * Takes one row, and keeps no reference to it.
     *
     * @throws RejectedRecordException if the row does not fit; the writer is then as it was before
     */
    void write(RowType type, RowData row);

    /** Makes all rows taken so far durable. Returns no part if there were none. */
    List<WriteResult> prepareCommit();

    /** Drops what was taken in since the last {@link #prepareCommit}. */
    @Override
    void close();

    static boolean isRetraction(RowData row) {
        RowKind kind = row.getRowKind();
        return kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
    }
}
