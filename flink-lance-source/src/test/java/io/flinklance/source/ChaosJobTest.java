package io.flinklance.source;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.common.internal.TableLocation;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Replay;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stock Lance changes a table at random under a job that fails over and is rescaled. */
@FullSuite
class ChaosJobTest extends JobTestBase {
    private static final String COLUMNS = "id int64, v int64, other int64";
    private static final int STEPS_PER_RUN = Integer.getInteger("chaos.steps", 10);
    private static final Map<Long, List<Row>> HISTORY_BY_KEY = new ConcurrentHashMap<>();
    private static final AtomicInteger ROWS_UNTIL_FAILURE = new AtomicInteger();
    private static final AtomicInteger FAILURES = new AtomicInteger();
    private static final AtomicBoolean RECOVERED = new AtomicBoolean();

    private final long seed = Long.getLong("seed", new Random().nextLong());
    private final Random random = new Random(seed);
    private long nextId;

    Storage storage() {
        return Storage.LOCAL;
    }

    @ParameterizedTest(name = "primary key: {0}, stable row ids: {1}")
    @CsvSource({"true, false", "false, true"})
    void theChangelogRebuildsEveryVersion(boolean keyed, boolean stableRowIds) throws Exception {
        System.out.println("ChaosJobTest seed " + seed);
        HISTORY_BY_KEY.clear();
        TableLocation location = new TableLocation(
                storage().newUri(directory.resolve("table")), storage().options());
        StockLance stock =
                StockLance.at(location.path(), location.storageOptions()).withMaxRowsPerFile(15);
        stock = (stableRowIds ? stock.withStableRowIds() : stock).create(COLUMNS, newRows(60));
        Supplier<LanceSourceBuilder> source = () -> LanceSource.builder(location.path())
                .storageOptions(location.storageOptions())
                .columns("id", "v")
                .primaryKey(keyed ? new String[] {"id"} : new String[0])
                .metadata("_version")
                .changelog(Changelog.FULL)
                .parallelFirstScan()
                .startFromEarliest()
                .option("read.batch-size", "4")
                .pollInterval(POLL);

        String savepoint = null;
        for (int parallelism : new int[] {3, 5, 2}) {
            int failures = FAILURES.get();
            RECOVERED.set(false);
            ROWS_UNTIL_FAILURE.set(1 + random.nextInt(20));
            JobClient job = start(job(source.get(), parallelism, savepoint));
            for (int step = 0; step < STEPS_PER_RUN; step++) {
                change(stock);
            }
            stock.append(newRows(20));
            // Flink fails a job for good if a stop that it accepted during a restart then finds the old tasks
            // cancelled.
            await(job, "a checkpoint after the failover", () -> FAILURES.get() > failures && RECOVERED.get());
            savepoint = stop(job);
        }
        job(source.get().endAtVersion(stock.version()), 4, savepoint).execute();

        Replay replay = new Replay(keyed);
        HISTORY_BY_KEY
                .values()
                .forEach(rows -> assertThat(rows)
                        .extracting(row -> row.<Long>getFieldAs(2))
                        .isSorted());
        for (long version = 1; version <= stock.version(); version++) {
            Long current = version;
            HISTORY_BY_KEY.values().stream()
                    .flatMap(List::stream)
                    .filter(row -> current.equals(row.getField(2)))
                    .forEach(row -> replay.apply(row.getKind().shortString(), row(row.getField(0), row.getField(1))));
            assertThat(replay.rows())
                    .as("version %d, seed %d", version, seed)
                    .isEqualTo(Replay.counted(stock.atVersion(version).rows("id", "v")));
        }
    }

    /** A savepoint that is refused is asked for again. */
    private String stop(JobClient job) throws Exception {
        AtomicReference<String> path = new AtomicReference<>();
        await(job, "a savepoint", () -> {
            path.set(job.stopWithSavepoint(
                            false, directory.resolve("savepoints").toUri().toString(), SavepointFormatType.CANONICAL)
                    .exceptionally(refused -> null)
                    .join());
            return path.get() != null;
        });
        return path.get();
    }

    private List<List<Object>> newRows(int count) {
        return Stream.generate(() -> row(nextId++, (long) random.nextInt(3), 0L))
                .limit(count)
                .toList();
    }

    private void change(StockLance stock) {
        List<Long> some = random.longs(8, 0, nextId).distinct().boxed().toList();
        switch (random.nextInt(9)) {
            case 0 -> stock.delete("id % 7 = " + random.nextInt(7));
            case 1, 2 ->
                stock.upsert(
                        "id",
                        some.stream()
                                .map(id -> row(id, (long) random.nextInt(3), 1L))
                                .toList());
            case 3 ->
                stock.update(
                        List.of("id", random.nextBoolean() ? "v" : "other"),
                        some.stream().map(id -> row(id, 9L)).toList());
            case 4 -> stock.compact();
            case 5 -> stock.restore(1 + random.nextInt((int) stock.version()));
            case 6 -> stock.overwrite(COLUMNS, newRows(25));
            default -> stock.append(newRows(20));
        }
    }

    private static StreamExecutionEnvironment job(LanceSourceBuilder source, int parallelism, String savepoint) {
        List<String> settings = new ArrayList<>(List.of(
                "execution.checkpointing.interval=50 ms",
                "restart-strategy.type=fixed-delay",
                "restart-strategy.fixed-delay.attempts=100",
                "restart-strategy.fixed-delay.delay=10 ms"));
        Optional.ofNullable(savepoint).ifPresent(path -> settings.add("execution.state-recovery.path=" + path));
        StreamExecutionEnvironment env = environment(parallelism, settings.toArray(String[]::new));
        DataStream<Row> rows = env.fromSource(source.buildRows(), WatermarkStrategy.noWatermarks(), "t")
                .uid("source");
        rows.filter(ChaosJobTest::passSlowlyOrFail)
                .keyBy(row -> row.<Long>getFieldAs(0), Types.LONG)
                .process(new KeepHistory(rows.getType()))
                .uid("history")
                .sinkTo(new DiscardingSink<>());
        return env;
    }

    /** Slow, so that checkpoints and savepoints fall inside splits. */
    private static boolean passSlowlyOrFail(Row row) throws InterruptedException {
        if (ROWS_UNTIL_FAILURE.decrementAndGet() == 0) {
            FAILURES.incrementAndGet();
            throw new IllegalStateException("Injected failure");
        }
        Thread.sleep(4);
        return true;
    }

    /** Keeps each key's changes in state, in the order they arrive, and hands them over at the end of input. */
    private static final class KeepHistory extends KeyedProcessFunction<Long, Row, Long> implements CheckpointListener {
        private final TypeInformation<Row> type;
        private transient ListState<Row> history;

        KeepHistory(TypeInformation<Row> type) {
            this.type = type;
        }

        @Override
        public void open(OpenContext context) {
            history = getRuntimeContext().getListState(new ListStateDescriptor<>("history", type));
        }

        @Override
        public void notifyCheckpointComplete(long checkpointId) {
            if (getRuntimeContext().getTaskInfo().getAttemptNumber() > 0) {
                RECOVERED.set(true);
            }
        }

        @Override
        public void processElement(Row row, Context context, Collector<Long> out) throws Exception {
            history.add(row);
            context.timerService().registerEventTimeTimer(Long.MAX_VALUE);
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<Long> out) throws Exception {
            List<Row> rows = new ArrayList<>();
            history.get().forEach(rows::add);
            HISTORY_BY_KEY.put(context.getCurrentKey(), rows);
        }
    }
}
