package io.flinklance.internal.connector;

import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.maintenance.BackgroundMaintenance;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.Retention;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;

/** Drives compaction, expiry and the published view beside a sink's commits, once there is a table. */
public final class TableUpkeep implements AutoCloseable {
    private final TargetTable table;
    private final BufferAllocator allocator;
    private final Duration viewInterval;
    private final Optional<Boolean> compaction;
    private final @Nullable Retention retention;
    private final @Nullable String view;
    /** The table's version when each of the recent checkpoints was taken. */
    private final NavigableMap<Long, Long> versionAtCheckpoint = new TreeMap<>();

    private volatile @Nullable BackgroundMaintenance background;

    /**
     * @param compaction is empty to leave the choice to the table
     * @param retention is null to expire nothing
     * @param view the directory of the published view, or null for none
     */
    public TableUpkeep(
            TargetTable table,
            Optional<Boolean> compaction,
            @Nullable Retention retention,
            @Nullable String view,
            Duration viewInterval,
            BufferAllocator allocator) {
        this.table = table;
        this.compaction = compaction;
        this.retention = retention;
        this.view = view;
        this.viewInterval = viewInterval;
        this.allocator = allocator;
    }

    public long compactions() {
        return count(BackgroundMaintenance::compactions);
    }

    public long expiredVersions() {
        return count(BackgroundMaintenance::expiredVersions);
    }

    public long failures() {
        return count(BackgroundMaintenance::failures);
    }

    private long count(ToLongFunction<BackgroundMaintenance> value) {
        BackgroundMaintenance running = background;
        return running == null ? 0 : value.applyAsLong(running);
    }

    public void checkpointTaken(long checkpointId) {
        if (retention != null) {
            versionAtCheckpoint.put(
                    checkpointId,
                    table.context.log().newest().map(ManifestLocation::version).orElse(0L));
        }
    }

    /**
     * Uncommitted files must keep the history since the version whose schema they used. A writer may
     * have looked at the table just before the committer took the checkpoint, so the history is kept
     * from the checkpoint before.
     */
    public void checkpointCommitted(long checkpointId) {
        Long before = versionAtCheckpoint.lowerKey(checkpointId);
        long keepFrom = 0;
        if (before != null) {
            versionAtCheckpoint.headMap(before).clear();
            keepFrom = versionAtCheckpoint.firstEntry().getValue();
        }
        BackgroundMaintenance running = started();
        if (running != null) {
            running.tick(keepFrom);
        }
    }

    /** Waits for a last round, so that the view shows every row. */
    public void finish() {
        BackgroundMaintenance running = started();
        if (running != null) {
            running.finish();
        }
    }

    public boolean isWanted() {
        return compaction.orElse(true) || retention != null || view != null;
    }

    private @Nullable BackgroundMaintenance started() {
        if (background == null && isWanted()) {
            table.context.history().newest().ifPresent(this::start);
        }
        return background;
    }

    private void start(Manifest manifest) {
        BackgroundMaintenance.Settings settings = new BackgroundMaintenance.Settings(
                compaction.orElse(Boolean.parseBoolean(manifest.config().get(Draft.COMPACTION_KEY))),
                retention,
                view,
                viewInterval);
        background = new BackgroundMaintenance(
                table.context,
                settings,
                version -> table.options.fileOptions(version, table.options.memoryBudget() / 2),
                allocator);
    }

    @Override
    public void close() {
        BackgroundMaintenance running = background;
        if (running != null) {
            running.close();
        }
    }
}
