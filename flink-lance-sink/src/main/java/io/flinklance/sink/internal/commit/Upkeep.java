package io.flinklance.sink.internal.commit;

import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.maintenance.BackgroundMaintenance;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.Retention;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.CommitterContext;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.apache.flink.metrics.Gauge;
import org.jspecify.annotations.Nullable;

/** Drives compaction, expiry and the published view as the options say, once there is a table. */
final class Upkeep implements AutoCloseable {
    private final CommitterContext context;
    private final Optional<Boolean> compaction;
    private final @Nullable Retention retention;
    private final @Nullable String view;
    /** The table's version when each of the recent checkpoints was taken. */
    private final NavigableMap<Long, Long> versionAtCheckpoint = new TreeMap<>();

    private volatile @Nullable BackgroundMaintenance background;

    Upkeep(CommitterContext context) {
        SinkSettings settings = context.settings();
        Integer versions = settings.find(LanceSinkOptions.RETENTION_VERSIONS).orElse(null);
        Duration time = settings.find(LanceSinkOptions.RETENTION_TIME).orElse(null);
        this.context = context;
        this.compaction = settings.find(LanceSinkOptions.COMPACTION);
        this.retention = versions == null && time == null ? null : Retention.of(versions, time);
        this.view = settings.find(LanceSinkOptions.PUBLISH_PATH).orElse(null);
        gauge("compactions", BackgroundMaintenance::compactions);
        gauge("expiredVersions", BackgroundMaintenance::expiredVersions);
        gauge("maintenanceFailures", BackgroundMaintenance::failures);
    }

    private void gauge(String name, ToLongFunction<BackgroundMaintenance> value) {
        Gauge<Long> gauge = () -> {
            BackgroundMaintenance running = background;
            return running == null ? 0 : value.applyAsLong(running);
        };
        context.metrics().gauge(name, gauge);
    }

    void checkpointTaken(long checkpointId) {
        if (retention != null) {
            versionAtCheckpoint.put(
                    checkpointId,
                    context.table()
                            .log()
                            .newest()
                            .map(ManifestLocation::version)
                            .orElse(0L));
        }
    }

    /**
     * Uncommitted files must keep the history since the version whose schema they used. A writer may
     * have looked at the table just before this operator took the checkpoint, so the history is kept
     * from the checkpoint before.
     */
    void checkpointCommitted(long checkpointId) {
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
    void finish() {
        BackgroundMaintenance running = started();
        if (running != null) {
            running.finish();
        }
    }

    boolean isWanted() {
        return compaction.orElse(true) || retention != null || view != null;
    }

    private @Nullable BackgroundMaintenance started() {
        if (background == null && isWanted()) {
            context.table().history().newest().ifPresent(this::start);
        }
        return background;
    }

    private void start(Manifest manifest) {
        BackgroundMaintenance.Settings settings = new BackgroundMaintenance.Settings(
                compaction.orElse(Boolean.parseBoolean(manifest.config().get(Draft.COMPACTION_KEY))),
                retention,
                view,
                context.settings().get(LanceSinkOptions.PUBLISH_INTERVAL));
        background = new BackgroundMaintenance(
                context.table(),
                settings,
                version -> context.settings()
                        .fileOptions(version, context.settings().memoryBudget() / 2),
                context.allocator());
    }

    @Override
    public void close() {
        BackgroundMaintenance running = background;
        if (running != null) {
            running.close();
        }
    }
}
