package io.flinklance.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventTimeJobTest extends JobTestBase {
    private static final List<Long> WINDOW_COUNTS = new CopyOnWriteArrayList<>();
    private static final AtomicLong HIGHEST_WATERMARK_AT_A_ROW = new AtomicLong();
    private static final long WINDOW_MILLIS = 1_000;

    private TableHandle table;
    private boolean ordered = true;
    private int batchRows = 2;

    @BeforeEach
    void open() {
        WINDOW_COUNTS.clear();
        HIGHEST_WATERMARK_AT_A_ROW.set(Long.MIN_VALUE);
        table = Tables.handle(directory);
    }

    @AfterEach
    void close() {
        table.close();
    }

    /** One version whose fragments all have these times, as from parallel writers. */
    private void commit(int fragments, long... times) {
        RowEdits.appendFragments(
                table,
                "id int64",
                Collections.nCopies(
                        fragments,
                        Arrays.stream(times).mapToObj(List::<Object>of).toList()));
    }

    private JobClient countPerWindow(int parallelism, UnaryOperator<WatermarkStrategy<Row>> tune, long millisPerRow)
            throws Exception {
        StreamExecutionEnvironment env = environment(parallelism, "pipeline.auto-watermark-interval=5 ms");
        count(env.fromSource(source(), tune.apply(rising()), "t"), millisPerRow);
        return start(env);
    }

    private LanceSource<Row> source() {
        return LanceSource.builder(directory.toString())
                .pollInterval(POLL)
                .startFromEarliest()
                .option("scan.event-time-order", Boolean.toString(ordered))
                .option("read.batch-size", Integer.toString(batchRows))
                .buildRows();
    }

    private static WatermarkStrategy<Row> rising() {
        return WatermarkStrategy.<Row>forMonotonousTimestamps()
                .withTimestampAssigner((row, committed) -> row.getFieldAs(0));
    }

    private static void count(DataStream<Row> rows, long millisPerRow) {
        rows.process(new Slowly(millisPerRow))
                .windowAll(TumblingEventTimeWindows.of(Duration.ofMillis(WINDOW_MILLIS)))
                .reduce(Long::sum)
                .map(count -> WINDOW_COUNTS.add(count))
                .setParallelism(1)
                .sinkTo(new DiscardingSink<>());
    }

    /** Takes long enough for periodic watermarks to fall between the rows. */
    private static final class Slowly extends ProcessFunction<Row, Long> {
        private final long millisPerRow;

        Slowly(long millisPerRow) {
            this.millisPerRow = millisPerRow;
        }

        @Override
        public void processElement(Row row, Context context, Collector<Long> out) throws InterruptedException {
            HIGHEST_WATERMARK_AT_A_ROW.accumulateAndGet(context.timerService().currentWatermark(), Math::max);
            Thread.sleep(millisPerRow);
            out.collect(1L);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void fragmentsThatOverlapInTimeMakeNoRowLate(int parallelism) throws Exception {
        commit(5, 0, 0, 0, 999, 1_500);
        JobClient job = countPerWindow(parallelism, UnaryOperator.identity(), 10);
        await(job, "the first window", () -> WINDOW_COUNTS.size() == 1);
        commit(5, 1_500, 1_500, 2_000, 3_000);
        await(job, "three windows", () -> WINDOW_COUNTS.size() == 3);

        assertThat(WINDOW_COUNTS).containsExactly(20L, 15L, 5L);
    }

    @Test
    void idlenessDoesNotLetTheWatermarkOutWithinAVersion() throws Exception {
        commit(30, 0, 999, 1_500);
        JobClient job = countPerWindow(1, strategy -> strategy.withIdleness(Duration.ofSeconds(1)), 25);
        await(job, "the first window", () -> WINDOW_COUNTS.size() == 1);

        assertThat(WINDOW_COUNTS).containsExactly(60L);
    }

    @Test
    void idlenessDoesNotLetTheWatermarkOutWithinASlowBatch() throws Exception {
        batchRows = 1000;
        commit(2, LongStream.range(950, 1_050).toArray());
        JobClient job = countPerWindow(1, strategy -> strategy.withIdleness(Duration.ofSeconds(1)), 20);
        await(job, "the first window", () -> !WINDOW_COUNTS.isEmpty());

        assertThat(WINDOW_COUNTS).containsExactly(100L);
    }

    @Test
    void readersThatShareAFirstScanMakeNoRowLateAndThoseWithoutASplitAreIdle() throws Exception {
        ordered = false;
        commit(5, 0, 0, 999, 1_500);
        JobClient job = countPerWindow(
                8,
                strategy -> strategy.withWatermarkAlignment("group", Duration.ofMillis(10), Duration.ofMillis(20)),
                10);
        await(job, "the first window", () -> WINDOW_COUNTS.size() == 1);

        assertThat(WINDOW_COUNTS).containsExactly(15L);
    }

    @Test
    void aQuietTableStillHoldsBackTheWatermarkOfAUnion() throws Exception {
        commit(1, 0, 1_500);
        StreamExecutionEnvironment env =
                environment(2, "pipeline.auto-watermark-interval=5 ms", "execution.checkpointing.interval=20 ms");
        DataStream<Row> ahead = env.fromSource(source(), rising(), "t")
                .union(env.fromSource(source(), rising().withTimestampAssigner((row, committed) -> 60_000), "ahead")
                        .filter(row -> false));
        count(ahead, 0);
        JobClient job = start(env);
        await(job, "the first window", () -> !WINDOW_COUNTS.isEmpty());
        commit(1, 1_600, 2_500);
        await(job, "the second window", () -> WINDOW_COUNTS.size() == 2);

        assertThat(WINDOW_COUNTS).containsExactly(1L, 2L);
    }

    @Test
    void windowsFireUnderAlignmentThoughMostReadersHaveNoSplit() throws Exception {
        commit(1, 0, 1, 1_500);
        JobClient job = countPerWindow(
                8,
                strategy -> strategy.withWatermarkAlignment("group", Duration.ofMillis(10), Duration.ofMillis(20)),
                0);
        await(job, "the first window", () -> WINDOW_COUNTS.size() == 1);
        commit(1, 60_000);
        commit(1, 120_000);
        await(job, "three windows", () -> WINDOW_COUNTS.size() == 3);

        assertThat(WINDOW_COUNTS).containsExactly(2L, 1L, 1L);
    }

    @Test
    void theWatermarkAdvancesBetweenTheVersionsOfABacklog() throws Exception {
        LongStream.range(0, 12).forEach(second -> commit(2, second * WINDOW_MILLIS, second * WINDOW_MILLIS + 999));
        JobClient job = countPerWindow(1, UnaryOperator.identity(), 10);
        await(job, "eleven windows", () -> WINDOW_COUNTS.size() == 11);

        assertThat(WINDOW_COUNTS).containsOnly(4L);
        assertThat(HIGHEST_WATERMARK_AT_A_ROW.get()).isPositive();
    }
}
