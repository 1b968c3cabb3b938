package io.flinklance.internal.connector;

import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.maintenance.BackgroundMaintenance;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.Retention;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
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

    private volatile Optional<BackgroundMaintenance> background = Optional.empty();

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
        return background.map(BackgroundMaintenance::compactions).orElse(0L);
    }

    public long expiredVersions() {
        return background.map(BackgroundMaintenance::expiredVersions).orElse(0L);
    }

    public long failures() {
        return background.map(BackgroundMaintenance::failures).orElse(0L);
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
        Map.Entry<Long, Long> before = versionAtCheckpoint.lowerEntry(checkpointId);
        if (before != null) {
            versionAtCheckpoint.headMap(before.getKey()).clear();
        }
        started().ifPresent(running -> running.tick(before == null ? 0 : before.getValue()));
    }

    public boolean isWanted() {
        return compaction.orElse(true) || retention != null || view != null;
    }

    /** Waits for a last round, so that the view shows every row. */
    public void finish() {
        started().ifPresent(BackgroundMaintenance::finish);
    }

    private Optional<BackgroundMaintenance> started() {
        if (background.isEmpty() && isWanted()) {
            background = table.context.history().newest().map(this::start);
        }
        return background;
    }

    private BackgroundMaintenance start(Manifest manifest) {
        boolean compacts =
                compaction.orElse(Boolean.parseBoolean(manifest.config().get(Draft.COMPACTION_KEY)));
        return new BackgroundMaintenance(
                table.context,
                new BackgroundMaintenance.Settings(compacts, retention, view, viewInterval),
                version -> table.options.fileOptions(version, table.options.memoryBudget() / 2),
                allocator);
    }

    @Override
    public void close() {
        background.ifPresent(BackgroundMaintenance::close);
    }
}
