package io.flinklance.internal.connector;

import io.flinklance.internal.connector.model.ChangeBatches;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.expr.RowPredicate;
import io.flinklance.internal.table.changes.ChangeReader;
import io.flinklance.internal.table.changes.Reprojector;
import org.apache.arrow.memory.BufferAllocator;

/** Reads the rows of tasks. It loads a manifest only for a task that was planned for another request. */
public final class ChangeTaskReader {
    private final Reprojector reprojector;
    private final ChangeReader reader;

    public ChangeTaskReader(
            OpenTable table, ChangeRequest request, RowPredicate filter, BufferAllocator allocator, int maxBatchRows) {
        this.reprojector = new Reprojector(table.context(), request);
        this.reader = new ChangeReader(table.context(), allocator, maxBatchRows, filter);
    }

    public ChangeBatches open(ChangeTask task) {
        return reader.open(reprojector.fit(task.change()), task.position());
    }
}
