package io.flinklance.source.internal.reader;

import io.flinklance.LanceException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.common.internal.read.BatchRows;
import io.flinklance.internal.connector.model.ChangeBatch;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.source.internal.Failures;
import io.flinklance.source.internal.LanceSplit;
import io.flinklance.source.internal.NothingForNow;
import io.flinklance.source.internal.Position;
import io.flinklance.source.internal.Query;
import io.flinklance.source.internal.ReaderStatus;
import io.flinklance.source.internal.RecordMaker;
import io.flinklance.source.internal.ScanSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Emits the rows of its tasks in order. For each row it only moves a view. */
public final class LanceReader<T> implements SourceReader<T, LanceSplit> {
    /** Progress alone is reported this often; it feeds the lag metrics and the consumer's position. */
    private static final long REPORT_NANOS = Duration.ofMillis(200).toNanos();

    private static final long ANSWER_NANOS = Duration.ofMillis(300).toNanos();

    private final SourceReaderContext context;
    private final RecordMaker<T> records;
    private final boolean mayRetract;
    private final Fetcher fetcher;
    private final Counter recordsIn;
    private final Counter bytesIn;
    private final Deque<LanceSplit.Task> tasks = new ArrayDeque<>();
    private final Set<String> newSplitIds = new HashSet<>();

    /** An upper bound, since deletions and filters are not known before a task is read. */
    private final AtomicLong pendingRows = new AtomicLong();

    private @Nullable WatermarkGate<T> gate;
    private @Nullable Emission<T> emission;

    /** Where the oldest task goes on after the batch being emitted, if that is further than it started. */
    private long position;

    private long lastVersion;
    private long splitsReceived;
    private boolean started;
    private @Nullable NothingForNow nothingForNow;
    private boolean noMoreSplits;
    private @Nullable ReaderStatus reported;
    private long reportedAtNanos;
    private @Nullable RowType convertedType;
    private RecordMaker.@Nullable Conversion<T> conversion;

    private volatile long fetchLagMillis = -1;

    /** One batch on its way out. */
    private static final class Emission<T> {
        final Fetched.Batch batch;
        final ChangeBatch changes;
        final BatchRows rows;
        final RecordMaker.Conversion<T> conversion;
        final WatermarkGate<T> gate;
        final SourceOutput<T> output;
        final boolean mayRetract;
        final long timestamp;
        final int size;
        int next;

        Emission(Fetched.Batch batch, RecordMaker.Conversion<T> conversion, WatermarkGate<T> gate, boolean mayRetract) {
            this.batch = batch;
            this.changes = batch.changes();
            this.rows = batch.rows();
            this.conversion = conversion;
            this.gate = gate;
            this.output = gate.rows();
            this.mayRetract = mayRetract;
            this.timestamp = changes.commit().timeMillis();
            this.size = changes.size();
        }

        void emitNext() throws Exception {
            int row = changes.row(next++);
            RowKind kind = switch (changes.kind(row)) {
                case INSERT -> RowKind.INSERT;
                case UPDATE_BEFORE -> RowKind.UPDATE_BEFORE;
                case UPDATE_AFTER -> RowKind.UPDATE_AFTER;
                case DELETE -> RowKind.DELETE;
            };
            if (kind != RowKind.INSERT && !mayRetract) {
                throw new UnrecoverableException("The restored state holds changes of version "
                        + changes.commit().version()
                        + " that only 'scan.changelog' = 'full' can emit. Restore with 'full', and change the option"
                        + " once the job has caught up.");
            }
            gate.keepHolding();
            output.collect(conversion.convert(rows.row(row, kind)), timestamp);
        }

        /** Just past the last row emitted; 0 if there is none. */
        long position() {
            return next == 0 ? 0 : changes.position(changes.row(next - 1)) + 1;
        }
    }

    public LanceReader(SourceReaderContext context, ScanSettings settings, Query query, RecordMaker<T> records) {
        this.context = context;
        this.records = records;
        this.mayRetract = settings.mode() == ChangeMode.FULL;
        try {
            this.fetcher = new Fetcher(
                    settings,
                    query,
                    "Lance fetcher " + context.getIndexOfSubtask() + " of "
                            + settings.location().describe());
        } catch (LanceException e) {
            throw Failures.forFlink(e);
        }
        this.recordsIn = context.metricGroup().getIOMetricGroup().getNumRecordsInCounter();
        this.bytesIn = context.metricGroup().getIOMetricGroup().getNumBytesInCounter();
        context.metricGroup().setPendingRecordsGauge(pendingRows::get);
        context.metricGroup().gauge("currentFetchEventTimeLag", () -> fetchLagMillis);
    }

    @Override
    public void start() {
        started = true;
        fetcher.start();
        report();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
        Emission<T> current = emission;
        if (current == null || current.next == current.size) {
            return nextBatch(output);
        }
        try {
            current.emitNext();
        } catch (RuntimeException e) {
            awaitAnswer();
            // A view finds a value that does not fit when a chained operator reads it, and Flink wraps that failure.
            throw ExceptionUtils.findThrowable(e, SchemaMismatchException.class)
                    .map(Failures::forFlink)
                    .orElse(e);
        }
        return InputStatus.MORE_AVAILABLE;
    }

    private InputStatus nextBatch(ReaderOutput<T> output) {
        WatermarkGate<T> watermarks = gate != null ? gate : new WatermarkGate<>(output);
        gate = watermarks;
        finishBatch();
        if (!tasks.isEmpty()) {
            watermarks.hold();
            if (tasks.element().version() > lastVersion) {
                lastVersion = tasks.element().version();
                watermarks.publish();
            }
        } else if (nothingForNow != null) {
            watermarks.open(nothingForNow.idle());
        }
        newSplitIds.forEach(watermarks::dismiss);
        newSplitIds.clear();
        Fetched fetched;
        try {
            fetched = fetcher.poll();
        } catch (RuntimeException e) {
            awaitAnswer();
            throw e;
        }
        if (fetched instanceof Fetched.Batch batch) {
            begin(batch, watermarks);
        } else if (fetched != null) {
            tasks.remove();
            pendingRows.set(
                    tasks.stream().mapToLong(task -> task.change().maxRows()).sum());
            position = 0;
        }
        report();
        if (fetched != null) {
            return InputStatus.MORE_AVAILABLE;
        }
        return noMoreSplits && tasks.isEmpty() ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
    }

    private void begin(Fetched.Batch batch, WatermarkGate<T> watermarks) {
        try {
            if (conversion == null || !batch.type().equals(convertedType)) {
                conversion = records.forType(
                        batch.type(), context.getUserCodeClassLoader().asClassLoader());
                convertedType = batch.type();
            }
        } catch (RuntimeException e) {
            batch.close();
            throw e;
        }
        emission = new Emission<>(batch, conversion, watermarks, mayRetract);
        bytesIn.inc(batch.bytes());
        fetchLagMillis = System.currentTimeMillis() - batch.changes().commit().timeMillis();
    }

    private void finishBatch() {
        Emission<T> finished = emission;
        if (finished != null) {
            emission = null;
            position = Math.max(position, finished.position());
            recordsIn.inc(finished.next);
            pendingRows.addAndGet(-finished.next);
            finished.batch.close();
        }
    }

    /**
     * Called before failing. If the answer to the last report reaches a task that has failed, Flink reports the lost
     * event instead of the cause. The answer waits in the mailbox, so only time can tell that it has come.
     */
    private void awaitAnswer() {
        long deadline = reportedAtNanos + ANSWER_NANOS;
        while (!noMoreSplits
                && deadline - System.nanoTime() > 0
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(deadline - System.nanoTime());
        }
    }

    private void report() {
        ReaderStatus status = new ReaderStatus(
                splitsReceived,
                fetcher.isHungry(),
                tasks.stream()
                        .min(Comparator.comparingLong(LanceSplit.Task::version))
                        .map(task -> Position.of(task.change()))
                        .orElse(null));
        ReaderStatus last = reported;
        long now = System.nanoTime();
        boolean urgent = last == null
                || tasks.isEmpty()
                || (status.hungry() && (!last.hungry() || last.splitsReceived() < splitsReceived));
        if (!status.equals(last) && (urgent || now - reportedAtNanos > REPORT_NANOS)) {
            reported = status;
            reportedAtNanos = now;
            context.sendSourceEventToCoordinator(status);
        }
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return fetcher.available();
    }

    @Override
    public void addSplits(List<LanceSplit> splits) {
        splitsReceived += started ? splits.size() : 0;
        nothingForNow = null;
        splits.forEach(split -> newSplitIds.add(split.splitId()));
        splits.stream()
                .flatMap(split -> split.tasks().stream())
                .sorted(Comparator.comparingLong(LanceSplit.Task::version))
                .forEach(task -> {
                    tasks.add(task);
                    fetcher.add(task);
                    pendingRows.addAndGet(task.change().maxRows());
                });
        fetcher.wake();
    }

    /** One split, so that rescaling cannot spread ordered work over several readers. */
    @Override
    public List<LanceSplit> snapshotState(long checkpoint) {
        if (tasks.isEmpty()) {
            return List.of();
        }
        List<LanceSplit.Task> left = new ArrayList<>(tasks);
        long reached = Math.max(position, emission == null ? 0 : emission.position());
        left.set(
                0,
                new LanceSplit.Task(
                        left.get(0).change(), Math.max(reached, left.get(0).position())));
        return List.of(new LanceSplit("restored-" + context.getIndexOfSubtask(), left));
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        nothingForNow = (NothingForNow) event;
        fetcher.wake();
    }

    @Override
    public void notifyNoMoreSplits() {
        noMoreSplits = true;
        fetcher.wake();
    }

    @Override
    public void pauseOrResumeSplits(Collection<String> toPause, Collection<String> toResume) {
        // All rows go through one output, so Flink's pausing of the whole reader is all that alignment needs.
    }

    @Override
    public void close() {
        try (fetcher) {
            finishBatch();
        }
    }
}
