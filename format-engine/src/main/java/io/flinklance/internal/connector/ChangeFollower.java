package io.flinklance.internal.connector;

import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.connector.model.ReadPosition;
import io.flinklance.internal.table.changes.ChangePlanner;
import io.flinklance.table.Snapshot;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns the snapshots that a connector polls into tasks. The caller keeps the position, and so decides what a
 * checkpoint holds. Only one thread at a time may use it.
 */
public final class ChangeFollower {
    /**
     * @param next lies inside the snapshot if the tasks do not cover it all
     * @param schemaChange says what the snapshot did to the table's columns, and comes with its first tasks only
     */
    public record SnapshotTasks(
            List<ChangeTask> tasks,
            PlanPosition next,
            @Nullable String schemaChange) {}

    private final ChangePlanner planner;

    public ChangeFollower(OpenTable table, ChangeRequest request) {
        this.planner = new ChangePlanner(table.context(), request);
    }

    /** Finds the requested columns for a read that begins at {@code first} and stops after the version {@code end}. */
    public PlanPosition start(ReadPosition first, long end) {
        return first.fullScan() ? planner.fullScan(first.version(), end) : planner.from(first.version(), end);
    }

    /** Adapts a restored position to the request, which may have been edited across a savepoint. */
    public PlanPosition resume(PlanPosition restored) {
        return planner.resume(restored);
    }

    /**
     * Picks the snapshots to plan from those at or after the position's version.
     *
     * @throws VersionNotFoundException if they show that this version has expired or that the table was replaced
     */
    public List<Snapshot> unplanned(PlanPosition position, List<Snapshot> found) {
        return planner.unplanned(position, found);
    }

    /** Plans about {@code maxTasks} tasks at most of the first snapshot that the position leaves unplanned. */
    public SnapshotTasks plan(PlanPosition position, Snapshot snapshot, int maxTasks) {
        ChangePlanner.PlannedChanges planned = planner.plan(position, snapshot, maxTasks);
        List<ChangeTask> tasks = planned.changes().stream()
                .map(change -> new ChangeTask(change, 0))
                .toList();
        return new SnapshotTasks(tasks, planned.next(), planned.schemaChange());
    }
}
