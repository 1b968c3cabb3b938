package io.flinklance.e2e;

import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.cli.internal.Main;
import io.flinklance.common.internal.fs.HdfsCluster;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.PlainRows;
import io.flinklance.testing.StockLance;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command line on Hadoop's own mini cluster. */
@FullSuite
class HdfsTest {
    /** A data file of this many longs has its tail within the first MiB, which Flink reaches by skipping. */
    private static final int ROWS = 50_000;

    @TempDir
    Path folder;

    private String hadoop;

    @Test
    void aTableIsWrittenThenExpiredOverItsQuotaThenFoundTruncated() throws Exception {
        hadoop = HdfsCluster.classPath();
        Files.writeString(folder.resolve("core-site.xml"), "<configuration/>");
        List<List<Object>> rows =
                new Random(1).longs(ROWS).mapToObj(id -> row(id)).toList();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = PlainRows.toArrow(PlainRows.schema("id int64"), rows, allocator)) {
            ArrowFiles.write(folder.resolve("rows.arrow"), batch, null);
        }
        try (HdfsCluster cluster = new HdfsCluster(folder)) {
            String root = cluster.root();
            String table = root + "/t.lance";

            ours(0, "import", "rows.arrow", table);
            ours(0, "import", "rows.arrow", table);
            ours(0, "compact", table);

            run(0, "org.apache.hadoop.hdfs.tools.DFSAdmin", "-fs", root, "-setSpaceQuota", "1", table);
            assertThat(ours(1, "import", "rows.arrow", table)).contains("quota");
            assertThat(ours(0, "expire", table, "--keep", "1")).contains("Removed 2 versions");
            shell("-get", table, "copy.lance");
            assertThat(folder.resolve("copy.lance/data").toFile().list()).hasSize(1);
            assertThat(folder.resolve("copy.lance")).isDirectoryNotContaining("glob:**/.tmp*");
            assertThat(StockLance.at(folder.resolve("copy.lance")).rows())
                    .isEqualTo(Stream.of(rows, rows).flatMap(List::stream).toList());

            run(0, "org.apache.hadoop.hdfs.tools.DFSAdmin", "-fs", root, "-clrSpaceQuota", table);
            shell("-truncate", "-w", "1000", table + "/data/*.lance");
            assertThat(ours(1, "scan", table)).contains(table + "/data/", "is truncated");
        }
    }

    private String ours(int exitCode, String... arguments) throws Exception {
        return run(exitCode, Main.class.getName(), arguments);
    }

    private void shell(String... arguments) throws Exception {
        run(0, "org.apache.hadoop.fs.FsShell", arguments);
    }

    private String run(int exitCode, String main, String... arguments) throws Exception {
        List<String> words = new ArrayList<>(List.of(ChildProcess.OPEN_NIO, main));
        Collections.addAll(words, arguments);
        try (ChildProcess process = ChildProcess.java(folder, hadoop, words.toArray(String[]::new))) {
            assertThat(process.awaitExit()).as(process::toString).isEqualTo(exitCode);
            return process.out() + process.err();
        }
    }
}
