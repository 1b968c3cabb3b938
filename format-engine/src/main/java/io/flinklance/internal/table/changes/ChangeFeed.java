package io.flinklance.internal.table.changes;

import io.flinklance.LanceException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.ChangeBatch;
import io.flinklance.internal.connector.model.ChangeBatches;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.table.ChangeKind;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.Snapshot;
import io.flinklance.table.Snapshots;
import io.flinklance.table.TableChanges;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Implements the public view of a table's changes, by planning and reading them on the caller's thread. */
public final class ChangeFeed implements TableChanges {
    private static final int CHANGES_PER_PAGE = 256;
    private static final int VERSIONS_PER_PAGE = 200;
    private static final long PAGE_NANOS = Duration.ofMillis(200).toNanos();

    private final Snapshots snapshots;
    private final ChangePlanner planner;
    private final Schema schema;
    private final BufferAllocator allocator;
    private final ChangeReader reader;
    private final Deque<Change> planned = new ArrayDeque<>();
    private PlanPosition position;
    private ChangeBatches batches = ChangeBatches.NONE;
    private @Nullable VectorSchemaRoot returned;

    /** With no columns named, the feed reads those of the last version of the range that exists. */
    public ChangeFeed(
            TableContext table,
            Snapshots snapshots,
            long fromInclusive,
            long toInclusive,
            @Nullable List<String> columns) {
        if (fromInclusive < 1 || toInclusive < fromInclusive) {
            throw new IllegalArgumentException("Versions " + fromInclusive + " to " + toInclusive
                    + " are no range: the first must be at least 1 and at most the last.");
        }
        LanceSchema last = lastSchema(table, toInclusive);
        ColumnChoice choice = ColumnChoice.of(columns != null ? columns : last.names());
        this.snapshots = snapshots;
        this.planner = new ChangePlanner(
                table, new ChangeRequest(choice, ChangeMode.FULL, keyOf(last), false, Long.MAX_VALUE));
        this.position = planner.from(fromInclusive, toInclusive);
        this.schema = position.binding().columns().toArrow();
        this.allocator = Allocators.create();
        this.reader = new ChangeReader(table, allocator, Integer.MAX_VALUE);
    }

    /** A key that reaches into a struct counts as none. */
    private static List<String> keyOf(LanceSchema schema) {
        List<LanceField> key = schema.primaryKey();
        return schema.fields().containsAll(key)
                ? key.stream().map(LanceField::name).toList()
                : List.of();
    }

    private static LanceSchema lastSchema(TableContext table, long version) {
        Manifest latest = table.latest();
        return (version < latest.version() ? table.manifest(version) : latest).schema();
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public @Nullable ChangedRows next() {
        release();
        for (ChangeBatch batch = nextBatch(); batch != null; batch = nextBatch()) {
            if (batch.size() > 0) {
                return selected(batch);
            }
            batch.close();
        }
        return null;
    }

    private @Nullable ChangeBatch nextBatch() {
        ChangeBatch batch = batches.next();
        while (batch == null) {
            batches.close();
            batches = ChangeBatches.NONE;
            if (!planMore()) {
                return null;
            }
            batches = reader.open(planned.element(), 0);
            planned.remove();
            batch = batches.next();
        }
        return batch;
    }

    private boolean planMore() {
        while (planned.isEmpty() && !position.isFinished()) {
            List<Snapshot> found = snapshots.laterThan(position.version(), VERSIONS_PER_PAGE + 1);
            if (planPage(planner.unplanned(position, found)) && found.size() <= VERSIONS_PER_PAGE) {
                break;
            }
        }
        return !planned.isEmpty();
    }

    /** Returns whether it planned them all. A version that cannot be planned fails once those before it have been read. */
    private boolean planPage(List<Snapshot> unplanned) {
        long began = System.nanoTime();
        for (Snapshot snapshot : unplanned) {
            try {
                ChangePlanner.PlannedChanges more = planner.plan(position, snapshot, CHANGES_PER_PAGE - planned.size());
                planned.addAll(more.changes());
                position = more.next();
            } catch (LanceException e) {
                if (planned.isEmpty()) {
                    throw e;
                }
                return false;
            }
            if (position.isFinished() || planned.size() >= CHANGES_PER_PAGE || System.nanoTime() - began > PAGE_NANOS) {
                return false;
            }
        }
        return true;
    }

    private ChangedRows selected(ChangeBatch batch) {

        List<ChangeKind> kinds =
                Arrays.stream(batch.rows()).mapToObj(batch::kind).toList();
        VectorSchemaRoot selected = batch.extract(allocator);
        returned = selected;
        return new ChangedRows(
                batch.commit().version(), Instant.ofEpochMilli(batch.commit().timeMillis()), selected, kinds);
    }

    @Override
    public boolean isFinished() {
        return position.isFinished() && planned.isEmpty() && batches == ChangeBatches.NONE;
    }

    private void release() {
        if (returned != null) {
            returned.close();
            returned = null;
        }
    }

    @Override
    public void close() {
        try (allocator) {
            release();
            batches.close();
        }
    }
}
