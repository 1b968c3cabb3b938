package io.flinklance.source.internal.enumerator;

import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.connector.ChangeTask;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.source.internal.ScanSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the rows of a changelog, or of a stream in event time, in commit order across readers.
 *
 * <p>Flink orders nothing across readers, except that rows before an aligned checkpoint's barrier reach every operator
 * before the rows after it. So a reader's rows are <em>in flight</em> from the moment it holds work until a checkpoint
 * completes that began after it had emitted everything. Ordered work goes to one reader, the <em>owner</em>, and only
 * while no other reader can have rows in flight.
 *
 * <p>The same holds for event time: operators buffer a reader's rows until its watermark or a barrier passes, so only a
 * reader without rows in flight may go idle. The owner never does, or the other inputs of a join would make this
 * table's rows late.
 */
final class RowOrder {
    private static final Logger LOG = LoggerFactory.getLogger(RowOrder.class);
    private static final Duration CHECKPOINT_WARNING = Duration.ofMinutes(1);
    private static final long NOT_DRAINED = Long.MAX_VALUE;

    private final ScanSettings settings;
    private final boolean ordered;
    private final boolean parallelFirstScan;
    private final ReaderStates readers;
    /** Maps each reader with rows in flight to the first checkpoint that began after it had emitted them all. */
    private final Map<Integer, Long> inFlight = new HashMap<>();

    private int owner;
    private long ticksWaited;

    /** @param owner is {@link ReaderStates#NONE} if the first reader to ask should become the owner */
    RowOrder(ScanSettings settings, boolean parallelFirstScan, ReaderStates readers, int owner) {
        this.settings = settings;
        this.ordered = settings.mode() == ChangeMode.FULL
                || (settings.eventTimeOrder() && !settings.range().endsAtLatest());
        this.parallelFirstScan = parallelFirstScan;
        this.readers = readers;
        this.owner = owner;
    }

    int owner() {
        return owner;
    }

    /** Whether the task must come after every row emitted so far. */
    boolean isForOwner(ChangeTask task) {
        return ordered && !(parallelFirstScan && task.commit().isFullScan());
    }

    /** Returns the owner if it wants work and no other reader can have rows in flight, or else {@link ReaderStates#NONE}. */
    int readyOwner(Set<Integer> running) {
        if (!readers.allKnown() || inFlight.size() > 1) {
            return ReaderStates.NONE;
        }
        if (!inFlight.isEmpty()) {
            owner = inFlight.keySet().iterator().next();
        } else if (owner == ReaderStates.NONE) {
            owner = readers.nextInTurn(running, false);
        }
        return running.contains(owner) ? readers.nextInTurn(Set.of(owner), true) : ReaderStates.NONE;
    }

    /** The reader with the newest work is the owner. */
    void assigned(int subtask) {
        owner = subtask;
        inFlight.put(subtask, NOT_DRAINED);
    }

    /** A reader's report shows whether it has restored work. */
    void reported(int subtask) {
        if (!readers.isDrained(subtask)) {
            inFlight.put(subtask, NOT_DRAINED);
        }
    }

    void reset(int subtask) {
        inFlight.remove(subtask);
    }

    void checkpointBegan(long checkpoint) {
        inFlight.replaceAll(
                (subtask, drainedAt) -> readers.isDrained(subtask) ? Math.min(drainedAt, checkpoint) : drainedAt);
    }

    void checkpointCompleted(long checkpoint) {
        inFlight.values().removeIf(drainedAt -> drainedAt <= checkpoint);
    }

    /** A reader that shares an unordered stream may get work again, and one that had been idle would hold no watermark back. */
    boolean mayGoIdle(int subtask) {
        return subtask != owner
                && readers.isDrained(subtask)
                && !inFlight.containsKey(subtask)
                && (ordered || !readers.hasHadWork(subtask));
    }

    /** Fails if later rows could overtake earlier ones. Only restored state can give several readers work in such a job. */
    void requireLaterRowsCanFollow() {
        if (ordered && !parallelFirstScan && inFlight.size() > 1) {
            throw new UnrecoverableException("The job was restored while several readers shared the rows of "
                    + settings.location().describe() + ", and only an aligned checkpoint can put later rows after"
                    + " theirs. Restore it with aligned, exactly-once checkpoints (in DataStream, also call"
                    + " parallelFirstScan), or with a source parallelism of 1.");
        }
    }

    /** Counts the poll intervals that a task waits for a first checkpoint, since a source cannot ask whether one will come. */
    void tickWithoutCheckpoint(ChangeTask next) {
        boolean waiting = isForOwner(next) && readers.allDrained() && inFlight.size() > 1;
        if (waiting && ++ticksWaited >= CHECKPOINT_WARNING.dividedBy(settings.pollInterval())) {
            ticksWaited = 0;
            LOG.warn(
                    "The changes of {} wait for a checkpoint after the shared first scan, and none has begun. If the"
                            + " job takes none, set 'execution.checkpointing.interval' or leave out parallelFirstScan.",
                    settings.location().describe());
        }
    }
}
