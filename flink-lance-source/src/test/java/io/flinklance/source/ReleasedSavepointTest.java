package io.flinklance.source;

import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FrozenSavepoint;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.types.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Resumes a full changelog from the savepoint that {@link FreezeSavepoint} took with the first release. */
class ReleasedSavepointTest extends JobTestBase {
    static final String JOB = "changelog";

    private static final List<String> SEEN = new CopyOnWriteArrayList<>();

    static void read(StreamExecutionEnvironment env, Path table, MapFunction<String, String> observer) {
        LanceSource<String> changes = LanceSource.builder(table.toString())
                .primaryKey("id")
                .consumerId("frozen")
                .pollInterval(POLL)
                .build(ReleasedSavepointTest::describe, Types.STRING);
        env.fromSource(changes, WatermarkStrategy.noWatermarks(), "changes")
                .uid("lance")
                .map(observer, Types.STRING)
                .uid("observer")
                .sinkTo(new DiscardingSink<>())
                .uid("nowhere");
    }

    private static String describe(Row row) {
        return row.getKind().shortString() + "[" + row.getField("id") + ", " + row.getField("name") + "]";
    }

    @ParameterizedTest(name = "taken on Flink {0}")
    @MethodSource("io.flinklance.testing.FrozenSavepoint#readableFlinkVersions")
    void theChangelogGoesOnInTheMiddleOfAnUpdate(int flink) throws Exception {
        SEEN.clear();
        FrozenSavepoint sample = FrozenSavepoint.copy(JOB, flink, directory.resolve("frozen"));
        StreamExecutionEnvironment env = environment(
                2,
                "execution.checkpointing.interval=100 ms",
                "restart-strategy.type=none",
                "execution.state-recovery.path=" + sample.recoveryPath());
        read(env, sample.table(), change -> {
            SEEN.add(change);
            return change;
        });

        JobClient job = start(env);
        await(job, "the changes that were pending", () -> SEEN.contains("+I[7, d]"));
        try (TableHandle table = Tables.handle(sample.table())) {
            RowEdits.replace(table, id -> id == 6, List.of(row(6L, "e")));
        }
        await(job, "a new change", () -> SEEN.contains("+U[6, e]"));

        assertThat(SEEN)
                .containsExactly(
                        "-D[3, a]",
                        "-U[4, a]",
                        "+U[1, b]",
                        "+U[2, b]",
                        "+U[4, b]",
                        "+I[6, b]",
                        "-U[5, a]",
                        "+U[5, c]",
                        "-D[0, a]",
                        "+I[7, d]",
                        "-U[6, b]",
                        "+U[6, e]");
    }
}
