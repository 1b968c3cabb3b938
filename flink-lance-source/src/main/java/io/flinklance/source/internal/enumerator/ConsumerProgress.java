package io.flinklance.source.internal.enumerator;

import io.flinklance.StorageException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.maintenance.Consumers;
import io.flinklance.source.internal.Position;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records in the table what each completed checkpoint covers. */
final class ConsumerProgress {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerProgress.class);

    /** An unchanged position is written this often, so that expiry does not take the consumer for dead. */
    private static final long HEARTBEAT_NANOS = Duration.ofMinutes(1).toNanos();

    /**
     * A fill commits a checkpoint's rows only after it has completed, and needs the versions that their addresses name
     * until then. The further checkpoints allow for rows in flight, and for one whose completion is never reported.
     */
    private static final int CHECKPOINTS_HELD_FOR_ADDRESSES = 3;

    /** @param held an earlier position whose versions stay held; null until this run has enough checkpoints for one */
    private record Progress(Position position, @Nullable Position held) {}

    private final Consumers consumers;
    private final String id;
    private final int retries;
    private final NavigableMap<Long, Position> byCheckpoint = new TreeMap<>();
    private final int checkpointsHeld;
    private final Deque<Position> recent = new ArrayDeque<>();
    private volatile @Nullable Progress completed;
    private volatile @Nullable Position restored;
    private volatile @Nullable TableMark seen;
    private @Nullable Progress written;
    private long writtenAtNanos;
    private int failures;

    ConsumerProgress(TableContext table, String id, int retries, boolean emitsAddresses) {
        this.checkpointsHeld = emitsAddresses ? CHECKPOINTS_HELD_FOR_ADDRESSES : 0;
        this.consumers = new Consumers(table);
        this.id = id;
        this.retries = retries;
    }

    /** The stored position may be later, missing or timed out, and expiry would not wait for the first checkpoint. */
    void restoredAt(Position position) {
        restored = position;
    }

    /** Names the table that the positions belong to. */
    void reads(TableMark table) {
        seen = table;
    }

    void checkpointBegan(long checkpoint, Position position) {
        byCheckpoint.put(checkpoint, position);
    }

    void checkpointAborted(long checkpoint) {
        byCheckpoint.remove(checkpoint);
    }

    void checkpointCompleted(long checkpoint) {
        NavigableMap<Long, Position> covered = byCheckpoint.headMap(checkpoint, true);
        if (!covered.isEmpty()) {
            Position position = covered.lastEntry().getValue();
            recent.add(position);
            completed = new Progress(position, recent.size() > checkpointsHeld ? recent.remove() : null);
            covered.clear();
        }
    }

    /** From any thread. An old position only keeps more, so a passing error waits for the next checkpoint. */
    synchronized void write() {
        try {
            Progress progress = due();
            TableMark table = seen;
            // The next poll fails the job if the table was replaced, and the new table must not get this position.
            if (progress == null || table == null || consumers.isOfAnotherTable(table)) {
                return;
            }
            Position held = progress.held();
            long heldFrom = held != null
                    ? Consumers.oldestNeeded(held.version(), held.whole())
                    : consumers.heldFrom(id).orElse(Long.MAX_VALUE);
            consumers.advance(
                    id, progress.position().version(), progress.position().whole(), heldFrom, table);
            written = progress;
            writtenAtNanos = System.nanoTime();
            failures = 0;
        } catch (StorageException e) {
            if (++failures > retries) {
                throw e;
            }
            LOG.warn("Could not record the progress of consumer '{}'; the next checkpoint tries again.", id, e);
        }
    }

    private @Nullable Progress due() {
        Progress progress = completed;
        Position start = restored;
        if (progress != null) {
            return progress.equals(written) && System.nanoTime() - writtenAtNanos < HEARTBEAT_NANOS ? null : progress;
        }
        if (start == null || written != null) {
            return null;
        }
        Position earlier = consumers
                .find(id)
                .map(stored -> start.orEarlier(new Position(stored.nextVersion(), stored.whole(), 0)))
                .orElse(start);
        return new Progress(earlier, null);
    }
}
