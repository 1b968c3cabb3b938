package io.flinklance.source.internal.reader;

import io.flinklance.common.internal.read.BatchRows;
import io.flinklance.internal.connector.model.ChangeBatch;
import org.apache.flink.table.types.logical.RowType;

/** The fetcher hands these to the task's thread, in the order of the tasks. */
sealed interface FetchResult extends AutoCloseable {
    @Override
    default void close() {}

    /** The oldest task has no more rows. */
    record EndOfTask() implements FetchResult {}

    /** These rows belong to the oldest task. */
    record DecodedRows(ChangeBatch changes, BatchRows rows, RowType type, long bytes) implements FetchResult {
        @Override
        public void close() {
            rows.close();
            changes.close();
        }
    }
}
