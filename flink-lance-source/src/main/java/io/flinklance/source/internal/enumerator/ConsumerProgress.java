package io.flinklance.source.internal.enumerator;

import io.flinklance.StorageException;
import io.flinklance.internal.connector.StoredConsumer;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.connector.model.ReadPosition;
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
    private record Milestone(
            ReadPosition position, @Nullable ReadPosition held) {}

    private final StoredConsumer consumer;
    private final int retries;
    private final NavigableMap<Long, ReadPosition> byCheckpoint = new TreeMap<>();
    private final int checkpointsHeld;
    private final Deque<ReadPosition> recent = new ArrayDeque<>();
    private volatile @Nullable Milestone completed;
    private volatile @Nullable ReadPosition restored;
    private @Nullable Milestone written;
    private long writtenAtNanos;
    private int failures;

    ConsumerProgress(StoredConsumer consumer, int retries, boolean emitsAddresses) {
        this.checkpointsHeld = emitsAddresses ? CHECKPOINTS_HELD_FOR_ADDRESSES : 0;
        this.consumer = consumer;
        this.retries = retries;
    }

    /** A restored position is stored at once: the stored one may be later or gone, and expiry waits for no checkpoint. */
    void restoredAt(ReadPosition position) {
        restored = position;
    }

    void checkpointBegan(long checkpoint, ReadPosition position) {
        byCheckpoint.put(checkpoint, position);
    }

    void checkpointAborted(long checkpoint) {
        byCheckpoint.remove(checkpoint);
    }

    void checkpointCompleted(long checkpoint) {
        NavigableMap<Long, ReadPosition> covered = byCheckpoint.headMap(checkpoint, true);
        if (!covered.isEmpty()) {
            ReadPosition position = covered.lastEntry().getValue();
            recent.add(position);
            completed = new Milestone(position, recent.size() > checkpointsHeld ? recent.remove() : null);
            covered.clear();
        }
    }

    /**
     * Stores the newest completed position, from any thread. An old position only keeps more versions, so a transient
     * error waits for the next checkpoint.
     *
     * @param seen tells which table the position belongs to
     */
    synchronized void write(@Nullable PlanPosition seen) {
        try {
            Milestone progress = due();
            // The next poll fails the job if the table was replaced, and the new table does not get this position.
            if (progress == null || seen == null || !consumer.advance(progress.position(), progress.held(), seen)) {
                return;
            }
            written = progress;
            writtenAtNanos = System.nanoTime();
            failures = 0;
        } catch (StorageException e) {
            if (++failures > retries) {
                throw e;
            }
            LOG.warn("Could not record the progress of {}; the next checkpoint tries again.", consumer, e);
        }
    }

    private @Nullable Milestone due() {
        Milestone progress = completed;
        ReadPosition start = restored;
        if (progress != null) {
            return progress.equals(written) && System.nanoTime() - writtenAtNanos < HEARTBEAT_NANOS ? null : progress;
        }
        if (start == null || written != null) {
            return null;
        }
        return new Milestone(start.orEarlier(consumer.find().orElse(null)), null);
    }
}
