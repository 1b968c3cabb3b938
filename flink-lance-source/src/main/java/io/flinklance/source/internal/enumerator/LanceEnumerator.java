package io.flinklance.source.internal.enumerator;

import io.flinklance.LanceException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.table.changes.Change;
import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.source.internal.EnumeratorState;
import io.flinklance.source.internal.Failures;
import io.flinklance.source.internal.LanceSplit;
import io.flinklance.source.internal.MetadataColumn;
import io.flinklance.source.internal.Position;
import io.flinklance.source.internal.ReaderStatus;
import io.flinklance.source.internal.ScanSettings;
import io.flinklance.source.internal.ScanSource;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SupportsHandleExecutionAttemptSourceEvent;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls the table and hands out its changes in commit order.
 *
 * <p>One poll runs at a time, off the coordinator's thread, and changes nothing here: its changes and its cursor are
 * taken over together on the coordinator's thread, so a checkpoint holds both or neither. Planning waits while the
 * readers are behind.
 */
public final class LanceEnumerator
        implements SplitEnumerator<LanceSplit, EnumeratorState>, SupportsHandleExecutionAttemptSourceEvent {
    public static final int MAX_PENDING_FRAGMENTS = 1_000;

    private static final Logger LOG = LoggerFactory.getLogger(LanceEnumerator.class);
    private static final Duration MAX_BACK_OFF = Duration.ofSeconds(30);
    private static final Duration CHECKPOINT_WARNING = Duration.ofMinutes(1);
    /** Flink 2 keeps a metric group for each split id that a reader has ever seen, and nothing here tells splits by id. */
    private static final String SPLIT_ID = "changes";

    private final SplitEnumeratorContext<LanceSplit> context;
    private final ScanSettings settings;
    private final long limit;
    private final boolean ordered;
    private final boolean parallelFirstScan;
    private final Poller poller;
    private final Readers readers;
    private final PendingTasks pending = new PendingTasks();
    private final EnumeratorMetrics metrics;
    private final @Nullable ConsumerProgress consumer;
    private final Set<Integer> toldOfEnd = new HashSet<>();

    private @Nullable PlanPosition cursor;

    /** The earliest position in the restored state, until every reader has reported its part. */
    private @Nullable Position restoredPosition;

    private boolean awaitedTable;
    private long plannedRows;
    private long newestVersion;
    private boolean polled;
    private boolean polling;
    private boolean caughtUp;

    private int failedPolls;
    private long ticksToSkip;
    private boolean sawCheckpoint;
    private long ticksWaited;

    /** Raised once the versions before the one that caused it are emitted. */
    private @Nullable RuntimeException refusal;

    private volatile boolean closed;

    /** @param restored null for a job without state */
    public LanceEnumerator(
            SplitEnumeratorContext<LanceSplit> context, ScanSource.Spec<?> spec, @Nullable EnumeratorState restored) {
        EnumeratorState state = restored != null ? restored : EnumeratorState.INITIAL;
        this.context = context;
        this.settings = spec.settings();
        this.limit = spec.query().limit();
        this.ordered = settings.mode() == ChangeMode.FULL || (settings.eventTimeOrder() && !settings.endsAtLatest());
        this.parallelFirstScan = spec.alignedCheckpoints();
        try {
            this.poller = new Poller(settings, spec.query());
        } catch (LanceException e) {
            throw Failures.forFlink(e);
        }
        this.readers = new Readers(
                context.currentParallelism(),
                restored != null,
                state.owner(),
                settings.endsAtLatest() ? Readers.NONE : 0);
        this.metrics =
                new EnumeratorMetrics(context.metricGroup(), poller.table().groupManifests());
        String consumerId = settings.consumerId();
        boolean emitsAddresses = spec.query().metadata().contains(MetadataColumn.ROW_ADDRESS);
        this.consumer = consumerId == null
                ? null
                : new ConsumerProgress(poller.table(), consumerId, settings.pollRetries(), emitsAddresses);
        moveTo(state.cursor());
        this.awaitedTable = state.awaitedTable();
        this.plannedRows = state.plannedRows();
        state.pending().forEach(pending::add);
        this.restoredPosition = cursor == null ? null : unassigned(cursor);
    }

    @Override
    public void start() {
        long interval = settings.pollInterval().toMillis();
        poll();
        context.callAsync(() -> interval, (ignored, failure) -> tick(), interval, interval);
    }

    private void tick() {
        warnOfMissingCheckpoints();
        if (ticksToSkip > 0) {
            ticksToSkip--;
        } else {
            poll();
        }
    }

    private int room() {
        return pending.fragments() > MAX_PENDING_FRAGMENTS / 2 ? 0 : MAX_PENDING_FRAGMENTS - pending.fragments();
    }

    private boolean isAllPlanned() {
        return polled && (plannedRows >= limit || (cursor != null && cursor.isFinished()));
    }

    private void poll() {
        if (polling || closed || refusal != null || isAllPlanned()) {
            return;
        }
        polling = true;
        PlanPosition from = cursor;
        boolean awaited = awaitedTable;
        int room = room();
        context.callAsync(() -> poller.poll(from, awaited, room), this::finishPoll);
    }

    private void finishPoll(Poller.Poll poll, @Nullable Throwable failure) {
        polling = false;
        if (closed) {
            return;
        }
        if (failure != null) {
            pollFailed(failure);
        } else {
            polled = true;
            failedPolls = 0;
            moveTo(poll.cursor());
            caughtUp = poll.caughtUp();
            newestVersion = poll.newest();
            awaitedTable |= newestVersion == 0;
            poll.changes().forEach(this::add);
        }
        advance();
    }

    private void moveTo(@Nullable PlanPosition planned) {
        cursor = planned;
        if (consumer != null && planned != null) {
            consumer.reads(new TableMark(planned.version(), planned.timeMillis(), null));
        }
    }

    private void add(Change planned) {
        if (plannedRows >= limit) {
            return;
        }
        Change change = planned;
        if (change instanceof Change.Rows rows) {
            long counted = Math.min(rows.minRows(), limit - plannedRows);
            plannedRows += counted;
            change = plannedRows < limit ? rows : rows.first(counted);
        }
        pending.add(new LanceSplit.Task(change, 0));
    }

    private void pollFailed(Throwable failure) {
        boolean underWay = polled || cursor != null;
        if (Failures.isPassing(failure) && underWay && ++failedPolls <= settings.pollRetries()) {
            long maxTicks = Math.max(1, MAX_BACK_OFF.dividedBy(settings.pollInterval()));
            ticksToSkip = Math.min(maxTicks, 1L << Math.min(failedPolls, Integer.SIZE)) - 1;
            LOG.warn(
                    "Polling {} failed; retry {} of {} follows.",
                    settings.location(),
                    failedPolls,
                    settings.pollRetries(),
                    failure);
        } else if (failure instanceof UnsupportedFeatureException || failure instanceof SchemaMismatchException) {
            LOG.error("The job fails once the earlier versions are emitted: {}", failure.getMessage());
            refusal = Failures.forFlink(failure);
        } else {
            throw Failures.forFlink(failure);
        }
    }

    /** Does whatever the last event has made possible. */
    private void advance() {
        requireOrderCanBeKept();
        // A reader that has finished stays registered, and Flink drops a split that is sent to it.
        Set<Integer> running = new HashSet<>(context.registeredReaders().keySet());
        running.removeAll(toldOfEnd);
        for (int subtask = nextReader(running); subtask != Readers.NONE; subtask = nextReader(running)) {
            int sharers = isForOneReader() ? 1 : context.currentParallelism();
            readers.assigned(subtask, Position.of(pending.first()));
            context.assignSplit(new LanceSplit(SPLIT_ID, pending.take(sharers, settings.splitBytes())), subtask);
        }
        if (refusal != null && pending.isEmpty() && readers.allDrained()) {
            throw refusal;
        }
        running.forEach(this::tellIfNothingFollows);
        position().ifPresent(position -> metrics.update(pending.fragments(), position, newestVersion));
        if (!caughtUp && failedPolls == 0 && room() > 0) {
            poll();
        }
    }

    /** Only restored state can give several readers work in a job that has to keep its order with one. */
    private void requireOrderCanBeKept() {
        boolean moreFollows = polled && !(pending.isEmpty() && isAllPlanned());
        if (ordered && !parallelFirstScan && moreFollows && readers.severalUnsettled()) {
            throw new UnrecoverableException("The job was restored while several readers shared the rows of "
                    + settings.location().describe() + ", and only an aligned checkpoint can put later rows after"
                    + " theirs. Restore it with aligned, exactly-once checkpoints (in DataStream, also call"
                    + " parallelFirstScan), or with a source parallelism of 1.");
        }
    }

    /** A source cannot ask Flink whether the job takes the checkpoints that it was promised. */
    private void warnOfMissingCheckpoints() {
        boolean waiting = !sawCheckpoint
                && !pending.isEmpty()
                && isForOneReader()
                && readers.allDrained()
                && readers.severalUnsettled();
        if (waiting && ++ticksWaited >= CHECKPOINT_WARNING.dividedBy(settings.pollInterval())) {
            ticksWaited = 0;
            LOG.warn(
                    "The changes of {} wait for a checkpoint after the shared first scan, and none has begun. If the"
                            + " job takes none, set 'execution.checkpointing.interval' or leave out parallelFirstScan.",
                    settings.location().describe());
        }
    }

    private int nextReader(Set<Integer> running) {
        if (pending.isEmpty()) {
            return Readers.NONE;
        }
        return isForOneReader() ? readers.hungryOwner(running) : readers.anyHungry(running);
    }

    /** Whether the first pending task must come after every row emitted so far. */
    private boolean isForOneReader() {
        return ordered && !(parallelFirstScan && pending.first().commit().isFullScan());
    }

    private void tellIfNothingFollows(int subtask) {
        if (pending.isEmpty() && isAllPlanned()) {
            toldOfEnd.add(subtask);
            context.signalNoMoreSplits(subtask);
            return;
        }
        boolean nothing = pending.isEmpty() ? caughtUp : isForOneReader() && subtask != readers.owner();
        // A read that waits for no version ends soon, and in batch mode may have several attempts of one reader.
        if (nothing && !settings.endsAtLatest()) {
            readers.news(subtask, !ordered).ifPresent(news -> context.sendEventToSourceReader(subtask, news));
        }
    }

    private Optional<Position> position() {
        PlanPosition planned = cursor;
        if (planned == null || !readers.allKnown()) {
            return Optional.empty();
        }
        return Stream.concat(readers.positions(), Stream.of(unassigned(planned)))
                .min(Comparator.comparingLong(Position::version));
    }

    private Position unassigned(PlanPosition planned) {
        return pending.isEmpty()
                ? new Position(planned.firstVersion(), planned.isFullScan(), planned.timeMillis())
                : Position.of(pending.first());
    }

    @Override
    public void handleSourceEvent(int subtask, int attempt, SourceEvent event) {
        handleSourceEvent(subtask, event);
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        ReaderStatus status = (ReaderStatus) event;
        readers.report(subtask, status);
        if (consumer != null && restoredPosition != null) {
            restoredPosition = restoredPosition.orEarlier(status.oldest());
            if (readers.allKnown()) {
                consumer.restoredAt(restoredPosition);
                restoredPosition = null;
                writeInBackground(consumer);
            }
        }
        advance();
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {
        throw new IllegalStateException("Readers ask for work with a " + ReaderStatus.class.getSimpleName());
    }

    @Override
    public void addReader(int subtask) {
        // Nothing is assigned before the reader has reported what it restored.
    }

    @Override
    public void addSplitsBack(List<LanceSplit> splits, int subtask) {
        pending.putBack(splits);
        readers.reset(subtask);
        toldOfEnd.remove(subtask);
    }

    @Override
    public EnumeratorState snapshotState(long checkpoint) {
        sawCheckpoint = true;
        readers.checkpointBegan(checkpoint);
        ConsumerProgress progress = consumer;
        if (progress != null) {
            position().ifPresent(position -> progress.checkpointBegan(checkpoint, position));
        }
        return new EnumeratorState(cursor, awaitedTable, pending.snapshot(), plannedRows, readers.owner());
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) {
        readers.checkpointCompleted(checkpoint);
        ConsumerProgress progress = consumer;
        if (progress != null) {
            progress.checkpointCompleted(checkpoint);
            writeInBackground(progress);
        }
        advance();
    }

    private void writeInBackground(ConsumerProgress progress) {
        context.callAsync(Executors.callable(progress::write), (ignored, failure) -> {
            if (failure != null && !closed) {
                throw Failures.forFlink(failure);
            }
        });
    }

    @Override
    public void notifyCheckpointAborted(long checkpoint) {
        if (consumer != null) {
            consumer.checkpointAborted(checkpoint);
        }
    }

    @Override
    public void close() {
        closed = true;
        try (poller) {
            if (consumer != null) {
                consumer.write();
                if (!sawCheckpoint && isAllPlanned()) {
                    LOG.warn(
                            "Consumer '{}' has not moved: only checkpoints record its position.",
                            settings.consumerId());
                }
            }
        }
    }
}
