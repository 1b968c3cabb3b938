package io.flinklance.e2e.mutate;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.examples.Embeddings;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.Tables;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.LongStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@FullSuite
class ThreeJobsTest {
    private static final int ROWS = Integer.getInteger("rows", 3000);

    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(6);

    @Test
    void ingestFillAndTailSurviveFailoversAndCompaction(@TempDir Path directory, @InjectMiniCluster MiniCluster cluster)
            throws Exception {
        Path path = Files.createDirectory(directory.resolve("table"));
        // Under another name, the tailing job cannot get a group manifest from the others' entries in the JVM's cache.
        Path alias = Files.createSymbolicLink(directory.resolve("alias"), path);
        try (FailingStore ingestStore = FailingStore.over(path);
                FailingStore fillStore = FailingStore.over(path);
                FailingStore tailStore = FailingStore.over(alias);
                TableHandle table = Tables.handle(path)) {
            assertThat(tailStore.describe("")).isNotEqualTo(fillStore.describe(""));
            for (int call : List.of(5, 17, 40)) {
                ingestStore.failCall(call, FailingStore.When.BEFORE, request -> request.is(Request.Kind.PUT, "data/"));
                fillStore.failCall(call, FailingStore.When.AFTER, request -> request.is(Request.Kind.PUT, "data/"));
                fillStore.failCall(call, FailingStore.When.BEFORE, request -> request.is(Request.Kind.GET, "data/"));
                fillStore.failCall(
                        call, FailingStore.When.AFTER, request -> request.is(Request.Kind.PUT_IF_ABSENT, "_versions/"));
                tailStore.failCall(call, FailingStore.When.BEFORE, request -> request.is(Request.Kind.GET, "data/"));
            }
            StreamExecutionEnvironment env = environment();
            Embeddings.ingest(env, ingestStore.uri(), ROWS);
            JobClient ingest = env.executeAsync();
            Embeddings.fill(env, fillStore.uri());
            JobClient fill = env.executeAsync();
            CloseableIterator<Row> output =
                    Embeddings.tail(env, tailStore.uri()).collectAsync();
            JobClient tail = env.executeAsync();
            Queue<Long> tailed = new ConcurrentLinkedQueue<>();
            new Thread(() -> output.forEachRemaining(row -> tailed.add(row.getFieldAs("id")))).start();

            for (int step = 1; step <= 5; step++) {
                long rows = (long) step * ROWS / 6;
                Waiting.until(
                        () -> table.context()
                                        .history()
                                        .newest()
                                        .map(Manifest::rowCount)
                                        .orElse(0L)
                                >= rows,
                        ingest,
                        fill,
                        tail);
                table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
            }
            ingest.getJobExecutionResult().get();
            Waiting.until(() -> isFilled(table) && tailed.size() >= ROWS, fill, tail);

            assertThat(Tables.rows(table.latest(), "id", "embedding"))
                    .hasSize(ROWS)
                    .allSatisfy(
                            row -> assertThat(row.get(1)).isEqualTo(boxed(Embeddings.embed("document " + row.get(0)))));
            assertThat(tailed.stream().sorted().toList())
                    .isEqualTo(LongStream.range(0, ROWS).boxed().toList());
            assertThat(tailStore.keys(Request.Kind.GET, groupDirectory(table, "id")))
                    .isNotEmpty();
            assertThat(tailStore.keys(Request.Kind.GET, groupDirectory(table, "embedding")))
                    .isEmpty();
            assertThat(table.snapshots().list())
                    .anyMatch(version ->
                            version.transaction().orElseThrow().operation().equals("Rewrite"));
            for (JobClient job : List.of(ingest, fill, tail)) {
                assertThat(cluster.getArchivedExecutionGraph(job.getJobID())
                                .get()
                                .getAllExecutionVertices())
                        .as("tasks that were restarted")
                        .anyMatch(task -> task.getCurrentExecutionAttempt().getAttemptNumber() > 0);
            }
            fill.cancel().get();
            output.close();
        }
    }

    private static StreamExecutionEnvironment environment() {
        Configuration settings = Configuration.fromMap(Map.of(
                "execution.checkpointing.interval", "150 ms",
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", "50",
                "restart-strategy.fixed-delay.delay", "100 ms"));
        return StreamExecutionEnvironment.getExecutionEnvironment(settings).setParallelism(2);
    }

    private static boolean isFilled(TableHandle table) {
        return table.context().latest().schema().field("embedding").isPresent()
                && Tables.rows(table.latest(), "embedding").stream().allMatch(row -> row.get(0) != null);
    }

    private static String groupDirectory(TableHandle table, String column) {
        Manifest manifest = table.context().latest();
        String path = manifest.groups()
                .byColumn()
                .get(manifest.schema().requireField(column).id())
                .path();
        return path.substring(0, path.lastIndexOf('/') + 1);
    }

    private static List<Float> boxed(float[] values) {
        List<Float> list = new ArrayList<>();
        for (float value : values) {
            list.add(value);
        }
        return list;
    }
}
