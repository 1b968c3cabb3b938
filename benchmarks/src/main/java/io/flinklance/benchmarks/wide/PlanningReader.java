package io.flinklance.benchmarks.wide;

import static java.util.Objects.requireNonNull;

import io.flinklance.internal.connector.ChangeFollower;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.connector.model.ReadPosition;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.table.Snapshot;
import java.nio.file.Path;
import java.util.List;

/** Plans three columns of a table as a source's enumerator does, with caches of its own, and counts what that reads. */
final class PlanningReader implements AutoCloseable {
    private static final ChangeRequest REQUEST =
            new ChangeRequest(ColumnChoice.of(List.of("c0", "c1", "c2")), ChangeMode.FULL, List.of(), false, 32 << 20);
    private static final int TASKS_PER_POLL = 1_000;

    private final CountingStore store;
    private final OpenTable table;
    private final ChangeFollower follower;
    private PlanPosition position;

    /** What one poll found, and the bytes that it read. */
    record Polled(int tasks, long bytes) {}

    /** Starts after the newest version, or with a scan of it. */
    PlanningReader(Path directory, boolean fullScan) {
        this.store = new CountingStore(ObjectStores.open(directory.toString(), WideTables.storageOptions(false)));
        this.table = OpenTable.isolated(store);
        this.follower = new ChangeFollower(table, REQUEST);
        long newest = table.snapshots().latest().version();
        this.position = follower.start(
                fullScan ? ReadPosition.fullScanOf(newest) : ReadPosition.changesOf(newest + 1), PlanPosition.NO_END);
    }

    /** Whether all up to the end of a version is planned. */
    boolean hasPlanned(long version) {
        return position.isBetweenVersions() && position.version() >= version;
    }

    /** Plans the next version, or the next part of a large one. */
    Polled poll() {
        store.reset();
        List<Snapshot> snapshots = table.snapshots().laterThan(position.version(), 2);
        ChangeFollower.Poll poll = follower.plan(position, snapshots, TASKS_PER_POLL);
        position = requireNonNull(poll.next());
        return new Polled(poll.tasks().size(), store.bytesRead(""));
    }

    @Override
    public void close() {
        table.close();
    }
}
