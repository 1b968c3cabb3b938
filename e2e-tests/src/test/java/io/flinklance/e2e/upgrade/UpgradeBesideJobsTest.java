package io.flinklance.e2e.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.e2e.mutate.Waiting;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.Progress;
import io.flinklance.sink.LanceSink;
import io.flinklance.sink.LanceSinkBuilder;
import io.flinklance.source.Changelog;
import io.flinklance.source.LanceSource;
import io.flinklance.testing.FrozenSample;
import io.flinklance.testing.IdSource;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.RevisionOneWrites;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** An append, an upsert, a fill and a changelog run on one table while it is upgraded. Each writer then fails once. */
class UpgradeBesideJobsTest {
    private static final int INPUTS = 60;
    private static final int FAILING_INPUT = 45;
    private static final Set<String> FAILED = ConcurrentHashMap.newKeySet();

    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(4);

    private final List<IdSource> inputs = new ArrayList<>();
    private final List<JobClient> writers = new ArrayList<>();

    @Test
    void everyRowAndValueArrivesOnce(@TempDir Path directory) throws Exception {
        FAILED.clear();
        Path path = FrozenSample.POSITIONS_1.unpackInto(directory);
        try (TableHandle table = Tables.handleWithTinyPages(path)) {
            RevisionOneWrites.prepareStaging(table, path);
            Map<Long, List<Object>> expected = new HashMap<>();
            Tables.rows(table.latest()).forEach(row -> expected.put((Long) row.get(0), row));
            for (long n = 0; n < INPUTS; n++) {
                expected.put(5000 + n, List.of(5000 + n, n, n));
                expected.put(1000 + n, List.of(1000 + n, n, n));
                expected.put(12_500 + n, List.of(12_500 + n, n, 14_500 + n));
            }
            write(path, "append", n -> GenericRowData.of(5000 + n, n, n), sink -> sink, "id", "c1", "c2");
            write(
                    path,
                    "upsert",
                    n -> GenericRowData.of(1000 + n, n, n),
                    sink -> sink.primaryKey("id"),
                    "id",
                    "c1",
                    "c2");
            // The fill first stages a value for the id 12_530, which it replaces after the upgrade.
            write(
                    path,
                    "fill",
                    n -> GenericRowData.of(n == 1 ? 12_530 : 12_500 + n, n),
                    sink -> sink.primaryKey("id").fillColumns().option("sink.fill.max-delay", "1 h"),
                    "id",
                    "c1");
            expected.put(12_501L, List.of(12_501L, 13_501L, 14_501L));
            StreamExecutionEnvironment env = environment();
            LanceSource<Row> source = LanceSource.builder(path.toString())
                    .changelog(Changelog.FULL)
                    .option("scan.poll-interval", "20 ms")
                    .buildRows();
            CloseableIterator<Row> output = env.fromSource(source, WatermarkStrategy.noWatermarks(), "changes")
                    .collectAsync();
            JobClient reader = env.executeAsync();
            Queue<Row> changes = new ConcurrentLinkedQueue<>();
            new Thread(() -> output.forEachRemaining(changes::add)).start();

            inputs.forEach(input -> input.allow(10));
            Waiting.until(
                    () -> hasStagedValues(table)
                            && !changes.isEmpty()
                            && Tables.rows(table.latest())
                                    .containsAll(List.of(expected.get(5009L), expected.get(1009L))),
                    writers.toArray(JobClient[]::new));
            assertThat(Tables.rows(table.latest(), "id", "c1")).contains(List.of(12_500L, 13_500L));
            for (int allowed = 11; allowed <= INPUTS; allowed++) {
                for (IdSource input : inputs) {
                    input.allow(allowed);
                }
                if (allowed == 20) {
                    assertThat(table.latest().layoutRevision()).isEqualTo(1);
                    assertThat(table.checkout(table.upgrade()).layoutRevision()).isEqualTo(2);
                }
                Thread.sleep(30);
            }
            inputs.forEach(IdSource::end);
            for (JobClient writer : writers) {
                writer.getJobExecutionResult().get();
            }
            Tables.append(table, Tables.longColumns(3), Tables.longs(9000, 9001, 3));
            expected.put(9000L, Tables.longs(9000, 9001, 3).get(0));
            Waiting.until(() -> changes.stream().anyMatch(row -> row.getField(0).equals(9000L)), reader);
            output.close();

            assertThat(FAILED).hasSize(writers.size());
            assertThat(table.latest().layoutRevision()).isEqualTo(2);
            assertThat(hasStagedValues(table)).isFalse();
            assertThat(table.latest().rowCount()).isEqualTo(expected.size());
            assertThat(Set.copyOf(Tables.rows(table.latest()))).isEqualTo(Set.copyOf(expected.values()));
            assertThat(replay(changes)).isEqualTo(Set.copyOf(expected.values()));
            assertThat(table.maintenance().verify(true, Progress.NONE).problems())
                    .isEmpty();
        }
    }

    private static boolean hasStagedValues(TableHandle table) {
        return table.latest().config().containsKey("flink-lance.staged-fills");
    }

    private static Set<List<Object>> replay(Queue<Row> changes) {
        Set<List<Object>> rows = new HashSet<>();
        for (Row change : changes) {
            List<Object> row = Arrays.asList(change.getField(0), change.getField(1), change.getField(2));
            boolean adds = change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER;
            assertThat(adds ? rows.add(row) : rows.remove(row)).as("%s", change).isTrue();
        }
        return rows;
    }

    private void write(
            Path path,
            String name,
            MapFunction<Long, RowData> rows,
            UnaryOperator<LanceSinkBuilder<RowData>> mode,
            String... columns)
            throws Exception {
        LogicalType[] types = new LogicalType[columns.length];
        Arrays.fill(types, new BigIntType());
        RowType type = RowType.of(types, columns);
        StreamExecutionEnvironment env = environment();
        IdSource input = new IdSource();
        input.addTo(env)
                .map(
                        n -> {
                            if (n == FAILING_INPUT && FAILED.add(name)) {
                                throw new IllegalStateException("A failure that the test asks for");
                            }
                            return rows.map(n);
                        },
                        InternalTypeInfo.of(type))
                .sinkTo(mode.apply(LanceSink.forRowData(path.toString(), type)).build());
        inputs.add(input);
        writers.add(env.executeAsync(name));
    }

    private static StreamExecutionEnvironment environment() {
        Configuration settings = Configuration.fromMap(Map.of(
                "execution.checkpointing.interval", "100 ms",
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", "1",
                "restart-strategy.fixed-delay.delay", "100 ms"));
        return StreamExecutionEnvironment.getExecutionEnvironment(settings).setParallelism(1);
    }
}
