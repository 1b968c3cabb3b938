package io.flinklance.source;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimeType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DataStreamJobTest extends JobTestBase {
    private static final List<String> SEEN = new CopyOnWriteArrayList<>();

    public record Item(long id, String name) {}

    private TableHandle table;

    @BeforeEach
    void open() {
        SEEN.clear();
        table = Tables.handle(directory);
    }

    @AfterEach
    void close() {
        table.close();
    }

    private LanceSourceBuilder source() {
        return LanceSource.builder(directory.toString()).pollInterval(POLL);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsCrossAChainAndTheNetworkWithObjectReuseOnAndOff(boolean reuse) throws Exception {
        Tables.append(
                table,
                "id int64, name string, tags list<string>",
                LongStream.range(0, 50)
                        .mapToObj(id -> row(id, "n" + id, List.of("t" + id)))
                        .toList());
        StreamExecutionEnvironment env = environment(2, "pipeline.object-reuse=" + reuse);

        List<RowData> rows = env.fromSource(
                        source().bounded().option("read.batch-size", "7").buildRowData(),
                        WatermarkStrategy.noWatermarks(),
                        "t")
                .filter(row -> true)
                .rebalance()
                .executeAndCollect(100);

        assertThat(rows)
                .extracting(row -> row.getLong(0) + " " + row.getString(1) + " "
                        + row.getArray(2).getString(0))
                .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 50)
                        .mapToObj(id -> id + " n" + id + " t" + id)
                        .toList());
    }

    @Test
    void aUsersTypeIsReadInBatchModeWithFewerSlotsThanReaders() throws Exception {
        Tables.append(table, "id int64, name string", List.of(row(1L, "a")));
        Tables.append(table, "id int64, name string", List.of(row(2L, "b")));
        LanceSource<Item> items = source().bounded()
                .build(row -> new Item(row.getFieldAs("id"), row.getFieldAs("name")), TypeInformation.of(Item.class));

        assertThat(environment(10, "execution.runtime-mode=BATCH")
                        .fromSource(items, WatermarkStrategy.noWatermarks(), "t")
                        .executeAndCollect(10))
                .containsExactlyInAnyOrder(new Item(1, "a"), new Item(2, "b"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"STREAMING", "BATCH"})
    void theFailureOfAChainedOperatorIsTheCauseOfTheJobsFailure(String mode) throws Exception {
        Tables.append(table, "id int64", Tables.longs(0, 100, 1));
        StreamExecutionEnvironment env = environment(
                1, "execution.runtime-mode=" + mode, "execution.batch.speculative.enabled=" + mode.equals("BATCH"));
        // Small splits leave work with the enumerator, so it has more to send when the reader fails.
        LanceSourceBuilder source = source().option("scan.split-size", "8 b");
        env.fromSource(
                        (mode.equals("BATCH") ? source.bounded() : source).buildRows(),
                        WatermarkStrategy.noWatermarks(),
                        "t")
                .filter(row -> {
                    throw new IllegalStateException("No row is wanted here.");
                })
                .sinkTo(new DiscardingSink<>());
        assertThatThrownBy(env::execute).hasRootCauseMessage("No row is wanted here.");
    }

    /** The stream has no end, so each failure waits for the enumerator's answer while checkpoints go on. */
    @Test
    void noCheckpointPassesOverARowOnWhichAReaderFailed() throws Exception {
        for (long first = 0; first < 200; first += 50) {
            Tables.append(
                    table,
                    "id int64",
                    LongStream.range(first, first + 50).mapToObj(id -> row(id)).toList());
        }
        StreamExecutionEnvironment env = environment(
                2,
                "execution.checkpointing.interval=10ms",
                "restart-strategy.type=fixed-delay",
                "restart-strategy.fixed-delay.attempts=1000",
                "restart-strategy.fixed-delay.delay=1ms");
        LanceSource<Long> failingOnceOnSomeRows = source().build(
                        row -> {
                            Long id = row.getFieldAs(0);
                            if (id % 20 == 7 && !SEEN.contains("failed " + id)) {
                                SEEN.add("failed " + id);
                                throw new IOException("Row " + id + " fails once.");
                            }
                            return id;
                        },
                        Types.LONG);

        assertThat(env.fromSource(failingOnceOnSomeRows, WatermarkStrategy.noWatermarks(), "t")
                        .executeAndCollect(200))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 200).boxed().toList());
        assertThat(SEEN).hasSize(10);
    }

    @Test
    void recordsPickUpANewColumnWithoutARestart() throws Exception {
        StreamExecutionEnvironment env = environment(2);
        env.fromSource(source().waitForTable().buildRecords(), WatermarkStrategy.noWatermarks(), "t")
                .rebalance()
                .map(record ->
                        SEEN.add(record.type().getFieldNames() + " " + record.get("id") + " " + record.get("note")))
                .sinkTo(new DiscardingSink<>());
        JobClient job = start(env);

        Tables.append(table, "id int64", List.of(row(1L)));
        await(job, "the first row", () -> SEEN.size() == 1);
        Tables.append(table, "id int64, note string", List.of(row(2L, "new")));
        await(job, "the second row", () -> SEEN.size() == 2);

        assertThat(SEEN).containsExactly("[id] 1 null", "[id, note] 2 new");
    }

    @Test
    void aValueThatDoesNotFitFailsWithoutRestartsThoughAChainedOperatorReadsIt() {
        Tables.append(table, "t time64:us", List.of(row(1L)));
        StreamExecutionEnvironment env = environment(1);
        RowType millis = RowType.of(new LogicalType[] {new TimeType(3)}, new String[] {"t"});
        env.fromSource(source().bounded().rowType(millis).buildRowData(), WatermarkStrategy.noWatermarks(), "t")
                .sinkTo(new DiscardingSink<>());

        assertThatThrownBy(env::execute).hasStackTraceContaining("UnrecoverableException: Column 't'");
    }

    @Test
    void anExpiredStartFailsTheJobThoughItMayRestartForEver() {
        IntStream.range(0, 3).forEach(i -> Tables.append(table, "id int64", List.of(row(1L))));
        RowEdits.expire(table, 1);
        StreamExecutionEnvironment env = environment(
                1, "restart-strategy.type=fixed-delay", "restart-strategy.fixed-delay.attempts=" + Integer.MAX_VALUE);
        env.fromSource(source().startFromVersion(2).buildRows(), WatermarkStrategy.noWatermarks(), "t")
                .sinkTo(new DiscardingSink<>());

        assertThatThrownBy(() -> start(env).getJobExecutionResult().get(2, TimeUnit.MINUTES))
                .hasStackTraceContaining("Choose from versions 2 to 3");
    }
}
