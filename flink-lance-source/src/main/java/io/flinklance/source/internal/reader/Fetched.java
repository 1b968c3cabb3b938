package io.flinklance.source.internal.reader;

import io.flinklance.common.internal.read.BatchRows;
import io.flinklance.internal.connector.model.ChangeBatch;
import org.apache.flink.table.types.logical.RowType;

/** What the fetcher hands to the task's thread, in the order of the tasks. */
sealed interface Fetched {
    /** The oldest task has no more rows. */
    record EndOfTask() implements Fetched {}

    /** Rows of the oldest task. */
    record Batch(ChangeBatch changes, BatchRows rows, RowType type, long bytes) implements Fetched, AutoCloseable {
        @Override
        public void close() {
            rows.close();
            changes.close();
        }
    }
}
