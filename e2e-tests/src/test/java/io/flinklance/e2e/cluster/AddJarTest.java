package io.flinklance.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.e2e.ChildProcess;
import io.flinklance.e2e.Installed;
import io.flinklance.testing.Azurite;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Minio;
import io.flinklance.testing.ObjectServer;
import io.flinklance.testing.StockLance;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A session cluster that knows nothing of Lance: each job brings the jar, in a class loader of its own. */
@FullSuite
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class AddJarTest {
    private static final int SUBMISSIONS = Integer.getInteger("cluster.submissions", 50);

    @TempDir
    static Path folder;

    private static String preamble;
    private static FlinkCluster flink;
    private static ChildProcess taskManager;

    @BeforeAll
    static void start() throws Exception {
        preamble = "ADD JAR '" + Installed.bundle() + "';\nSET 'table.dml-sync' = 'true';\n";
        flink = new FlinkCluster(folder, List.of());
        taskManager = flink.startTaskManager();
        flink.awaitTaskManagers(1);
    }

    @AfterAll
    static void stop() {
        if (flink != null) {
            flink.close();
        }
    }

    /** The 614 MB of vectors all fall in one checkpoint, and the task manager has 128 MB of off-heap memory to spare. */
    @Test
    void writesAndReadsWideVectorsInDefaultMemory() throws Exception {
        String printed = flink.sql(preamble + """
                SET 'execution.checkpointing.interval' = '1 h';
                SET 'parallelism.default' = '3';
                SET 'sql-client.execution.result-mode' = 'tableau';
                CREATE CATALOG lance WITH ('type' = 'lance', 'warehouse' = '%s');
                USE CATALOG lance;
                CREATE TABLE vectors (id INT, v ARRAY<FLOAT>) WITH ('v.arrow.fixed-size-list.size' = '1536', 'write.compression' = 'zstd');
                CREATE TEMPORARY TABLE random_vectors (id INT, v ARRAY<FLOAT>) WITH (
                  'connector' = 'datagen', 'number-of-rows' = '100000', 'rows-per-second' = '1000000', 'fields.v.length' = '1536',
                  'fields.v.element.min' = '0', 'fields.v.element.max' = '1');
                INSERT INTO vectors SELECT * FROM random_vectors;
                SET 'execution.runtime-mode' = 'batch';
                RESET 'execution.checkpointing.interval';
                SELECT 'floats: ' || CAST(SUM(CARDINALITY(v)) AS STRING) FROM vectors;
                CALL sys.create_tag('vectors', 'loaded');
                """.formatted(folder.resolve("warehouse")));

        assertThat(printed).contains("floats: " + 100_000 * 1536, "Tag 'loaded' names version");
        assertThat(StockLance.at(folder.resolve("warehouse/vectors.lance")).count())
                .isEqualTo(100_000);
    }

    @Test
    void finishedJobsLeaveNoClassLoaderBehind() throws Exception {
        assertJobsLeaveNoClassLoader(preamble, Minio.get(), SUBMISSIONS);
    }

    @Test
    void neitherDoJobsThatAddTheAzureJar() throws Exception {
        assertJobsLeaveNoClassLoader(preamble + "ADD JAR '" + Installed.azureBundle() + "';\n", Azurite.get(), 6);
    }

    private static void assertJobsLeaveNoClassLoader(String jars, ObjectServer server, int jobs) throws Exception {
        String table = server.newUri();
        flink.sql(jars
                + "CREATE TABLE t (n INT) WITH ('connector' = 'lance', 'path' = '%s', 'write.compression' = 'zstd', %s);\n"
                        .formatted(table, server.sqlOptions())
                + "INSERT INTO t VALUES (1);\n"
                + "INSERT INTO t SELECT n + 1 FROM t /*+ OPTIONS('scan.version' = '1') */;\n".repeat(jobs - 1));

        assertThat(StockLance.at(table, server.options()).count()).isEqualTo(jobs);
        // Flink itself holds on to a job or two, in thread locals and caches.
        for (ChildProcess process : List.of(taskManager, flink.jobManager())) {
            flink.await("the jobs' class loaders to be collected", () -> jobClassLoaders(process) <= 2);
        }
    }

    /** Taking the histogram collects garbage first. */
    private static int jobClassLoaders(ChildProcess process) throws Exception {
        List<String> command =
                List.of(ChildProcess.jdkTool("jcmd"), Long.toString(process.pid()), "GC.class_histogram");
        String histogram = new ChildProcess(folder, Map.of(), command).awaitSuccess();
        assertThat(histogram).contains("org.apache.flink.");
        return histogram
                .lines()
                .filter(line -> line.endsWith("org.apache.flink.util.ChildFirstClassLoader"))
                .mapToInt(line -> Integer.parseInt(line.strip().split("\\s+")[1]))
                .sum();
    }
}
