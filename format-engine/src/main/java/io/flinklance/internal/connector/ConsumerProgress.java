package io.flinklance.internal.connector;

import io.flinklance.StorageException;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.connector.model.ReadPosition;
import io.flinklance.internal.store.Pending;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.maintenance.AutoCleanup;
import io.flinklance.internal.table.maintenance.Consumers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records in the table what each completed checkpoint of a consumer covers, so that expiry keeps what it has not read. */
public final class ConsumerProgress {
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

    private final TableContext table;
    private final String id;
    private final Consumers consumers;
    private final AutoCleanup autoCleanup;
    private final int retries;
    private final NavigableMap<Long, ReadPosition> byCheckpoint = new TreeMap<>();
    private final int checkpointsHeld;
    private final Deque<ReadPosition> recent = new ArrayDeque<>();
    private volatile @Nullable Milestone completed;
    private volatile @Nullable ReadPosition restored;
    private @Nullable Milestone written;
    private long writtenAtNanos;
    private int failures;

    public ConsumerProgress(OpenTable table, String id, int retries, boolean emitsAddresses) {
        this.checkpointsHeld = emitsAddresses ? CHECKPOINTS_HELD_FOR_ADDRESSES : 0;
        this.table = table.context();
        this.id = id;
        this.consumers = new Consumers(this.table);
        this.autoCleanup = new AutoCleanup(table.uri(), "consumer '" + id + "'");
        this.retries = retries;
    }

    public static void checkId(String id) {
        Consumers.checkId(id);
    }

    public Optional<ReadPosition> find() {
        return consumers.find(id).map(stored -> new ReadPosition(stored.nextVersion(), stored.whole(), 0));
    }

    /** Stores the position at which a read starts, and fails if expiry has got there first. */
    public void claim(ReadPosition start) {
        consumers.claim(id, start.version(), start.fullScan());
    }

    /** Warns, once, if the version tells stock Lance's writers to remove old versions, since they know of no consumer. */
    public void warnOfAutoCleanup(long version) {
        table.history().tryLoad(version).ifPresent(autoCleanup::check);
    }

    /** A restored position is stored at once: the stored one may be later or gone, and expiry waits for no checkpoint. */
    public void restoredAt(ReadPosition position) {
        restored = position;
    }

    public void checkpointBegan(long checkpoint, ReadPosition position) {
        byCheckpoint.put(checkpoint, position);
    }

    public void checkpointAborted(long checkpoint) {
        byCheckpoint.remove(checkpoint);
    }

    public void checkpointCompleted(long checkpoint) {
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
    public synchronized void write(@Nullable PlanPosition seen) {
        if (seen == null) {
            return;
        }
        TableMark mark = new TableMark(seen.version(), seen.timeMillis(), null);
        try {
            Milestone progress = due();
            if (progress == null) {
                return;
            }
            long heldFrom;
            try (Pending<Long> held = table.store().overlap().start(() -> heldFrom(progress))) {
                // The next poll fails the job if the table was replaced, and the new table does not get this position.
                if (consumers.isOfAnotherTable(mark)) {
                    return;
                }
                heldFrom = held.get();
            }
            consumers.advance(
                    id, progress.position().version(), progress.position().fullScan(), heldFrom, mark);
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

    private long heldFrom(Milestone progress) {
        ReadPosition held = progress.held();
        return held != null
                ? Consumers.oldestNeeded(held.version(), held.fullScan())
                : consumers.heldFrom(id).orElse(Long.MAX_VALUE);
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
        return new Milestone(start.orEarlier(find().orElse(null)), null);
    }
}
