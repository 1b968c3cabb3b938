package io.flinklance.sink.internal.commit;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.StoredNames;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.ColumnFollower;
import io.flinklance.sink.internal.spi.CommitterContext;
import io.flinklance.sink.internal.spi.ModeCommitter;
import io.flinklance.sink.internal.spi.SinkMode;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** One run of the {@link CommitOperator}, from its start or restore until it is closed. */
final class CommitSession<P> {
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final ColumnFollower columns;
    private final ModeCommitter<P> mode;
    private final CommitMetrics metrics;
    private final TableCommitter<P> committer;
    private final Upkeep upkeep;
    private final List<P> received = new ArrayList<>();
    private final @Nullable String loadId;
    private Ledger<P> ledger;
    private boolean inputEnded;
    private boolean finished;

    /** @param loadId names a job that has no checkpoints, in all its attempts; null for any other */
    CommitSession(
            SinkSettings settings,
            SinkMode<P> sinkMode,
            MetricGroup group,
            Path tempDirectory,
            String jobId,
            @Nullable String loadId,
            @Nullable SinkState<P> restored,
            @Nullable StoredNames restoredColumns)
            throws InterruptedException {
        this.loadId = loadId;
        try {
            BufferAllocator allocator = own(Allocators.create());
            TableContext table = own(settings.openTable());
            columns = new ColumnFollower(table, settings);
            CommitterContext context = new CommitterContext(settings, table, columns, group, allocator, tempDirectory);
            mode = own(sinkMode.createCommitter(context));
            upkeep = own(new Upkeep(context));
            metrics = new CommitMetrics(group);
            committer = new TableCommitter<>(context, mode, metrics, jobId);
            if (restored == null) {
                if (loadId != null) {
                    mode.startsLate();
                }
                ledger = loadId == null ? committer.start() : committer.start().named(loadId);
            } else {
                // A job that fails over after its own final commit only has to run to its end again.
                Marker loaded = loadId == null ? null : loadMarker(table, loadId);
                ledger = loaded == null ? committer.restore(restored, restoredColumns) : Ledger.fresh(loaded.version());
            }
        } catch (RuntimeException | InterruptedException e) {
            IOUtils.closeAllQuietly(resources);
            throw e;
        }
    }

    private static @Nullable Marker loadMarker(TableContext table, String loadId) {
        return table.history()
                .newest()
                .flatMap(manifest -> Optional.ofNullable(Markers.LOADS.find(manifest.config(), loadId)))
                .orElse(null);
    }

    private <R extends AutoCloseable> R own(R resource) {
        resources.push(resource);
        return resource;
    }

    void receive(P part) {
        mode.check(part);
        received.add(part);
        metrics.received();
    }

    SinkState<P> snapshot(long checkpointId) {
        if (!received.isEmpty()) {
            ledger.seal(checkpointId, inputEnded, received);
            received.clear();
        }
        metrics.pending(ledger.pendingParts());
        upkeep.checkpointTaken(checkpointId);
        return ledger.state();
    }

    @Nullable
    StoredNames columns() {
        return columns.state();
    }

    void checkpointCompleted(long checkpointId) throws InterruptedException {
        boolean hadData = committer.commitUpTo(ledger, checkpointId);
        metrics.pending(ledger.pendingParts());
        if (inputEnded && received.isEmpty() && ledger.pendingParts() == 0) {
            finish();
            return;
        }
        if (!hadData) {
            // Upkeep must not go on in a table that has taken this one's place.
            if ((upkeep.isWanted() || columns.isDueForALook()) && !committer.keepUp()) {
                return;
            }
            committer.commitIdle(false);
        }
        upkeep.checkpointCommitted(checkpointId);
    }

    /** The last parts wait for the final checkpoint. A job that has none makes one version for all its input. */
    void endInput() throws InterruptedException {
        inputEnded = true;
        if (loadId == null) {
            return;
        }
        Ledger<P> load = ledger.intoLoad(loadId, received);
        received.clear();
        committer.commitUpTo(load, PendingCommit.NO_CHECKPOINT);
        Marker marker = load.state().committed();
        if (marker != null) {
            // The savepoint of a stop with drain comes after this commit, and can be restored.
            ledger = Ledger.fresh(marker.version());
        }
        finish();
    }

    private void finish() throws InterruptedException {
        if (!finished) {
            committer.seeNewest();
            committer.commitIdle(true);
            committer.createIfMissing();
            upkeep.finish();
            finished = true;
        }
    }

    void close() throws Exception {
        IOUtils.closeAll(resources);
    }
}
