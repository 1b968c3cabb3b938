package io.flinklance.sink;

import static io.flinklance.sink.Jobs.await;
import static io.flinklance.sink.Jobs.checkpointingEvery;
import static io.flinklance.sink.Jobs.environment;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.common.LanceRecord;
import io.flinklance.table.LanceTable;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.IdSource;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.PlainRows;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Upserts and fills in jobs with several writers, in-job compaction and a store that fails at random. */
@FullSuite
class MutationJobTest extends TableTestBase {
    private static final int KEYS = 5000;
    private static final int STEP = 1500;
    private static final int STEPS = Integer.getInteger("steps", 10);

    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(3);

    private final long seed = Long.getLong("seed", System.nanoTime());

    @Test
    void upsertsEndWithTheLastValueOfEachKey() throws Exception {
        run(table.sink().primaryKey("id"), n -> Records.record("id BIGINT, n BIGINT", n % KEYS, n));
    }

    @Test
    void fillsByKeyEndWithTheLastValueOfEachRow() throws Exception {
        createInTwoFragments();
        run(table.sink().primaryKey("id").fillColumns(), n -> Records.record("id BIGINT, n BIGINT", n % KEYS, n));
    }

    @Test
    void fillsByAddressEndWithTheLastValueOfEachRow() throws Exception {
        createInTwoFragments();
        run(table.sink().fillColumns(), n -> {
            long id = n % KEYS;
            return Records.record(
                    "_rowaddr BIGINT, _version BIGINT, n BIGINT", ((id / 4500) << 32) | (id % 4500), 1L, n);
        });
    }

    @Test
    void scatteredCellsAreVisibleWhileTheJobRunsAndReachItsView(@TempDir Path view) throws Exception {
        createInTwoFragments();
        try (LanceTable handle = table.open()) {
            handle.group("auto");
        }
        IdSource numbers = new IdSource();
        LanceSinkBuilder<LanceRecord> sink = table.sink()
                .primaryKey("id")
                .fillColumns()
                .option("sink.compaction", "true")
                .option("sink.fill.max-delay", "1 h")
                .option("sink.publish.path", view.toString());
        table.store().failRandomly(seed, 0.01);
        JobClient job = start(numbers, sink, n -> Records.record("id BIGINT, n BIGINT", n % 40 * 113, n));
        Map<Object, Object> wanted = new HashMap<>();

        for (long n = 0; n < 5L * STEPS; n++) {
            wanted.put(n % 40 * 113, n);
            if (n % 5 == 4) {
                numbers.allow(n + 1);
                await(
                        job,
                        () -> table.manifest().schema().field("n").isPresent()
                                && filled(table.rows("id", "n")).equals(wanted));
            }
        }
        table.store().heal();
        numbers.end();
        job.getJobExecutionResult().get();

        try (LanceTable shown = table.openView(view)) {
            assertThat(filled(Tables.rows(shown.latest(), "id", "n")))
                    .as("seed %d", seed)
                    .isEqualTo(wanted);
        }
    }

    private static Map<Object, Object> filled(List<List<Object>> rows) {
        return rows.stream()
                .filter(row -> row.get(1) != null)
                .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1)));
    }

    private void createInTwoFragments() {
        table.stock()
                .withMaxRowsPerFile(4500)
                .create(
                        "id int64",
                        Records.range(0, KEYS).stream().map(List::of).toList());
    }

    private void run(LanceSinkBuilder<LanceRecord> sink, MapFunction<Long, LanceRecord> record) throws Exception {
        IdSource numbers = new IdSource();
        table.store().failRandomly(seed, 0.02);
        JobClient job = start(numbers, sink.option("sink.compaction", "true"), record);
        for (long step = 1; step <= STEPS; step++) {
            long version = table.version();
            long limit = step * STEP;
            numbers.allow(limit);
            await(job, () -> table.version() > version && numbers.emitted() == limit);
        }
        numbers.end();
        job.getJobExecutionResult().get();

        long total = (long) STEPS * STEP;
        assertThat(table.store().faults()).as("seed %d", seed).isPositive();
        assertThat(table.rows("id", "n"))
                .as("seed %d", seed)
                .isEqualTo(LongStream.range(0, KEYS)
                        .mapToObj(id -> PlainRows.row(id, id + (total - 1 - id) / KEYS * KEYS))
                        .toList());
    }

    static JobClient start(IdSource numbers, LanceSinkBuilder<LanceRecord> sink, MapFunction<Long, LanceRecord> record)
            throws Exception {
        StreamExecutionEnvironment env = environment(checkpointingEvery("100 ms"), 3);
        numbers.addTo(env)
                .map(record, LanceRecord.typeInformation())
                .setParallelism(1)
                .sinkTo(sink.build())
                .setParallelism(3);
        return env.executeAsync();
    }
}
