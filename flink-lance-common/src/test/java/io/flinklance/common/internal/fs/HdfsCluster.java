package io.flinklance.common.internal.fs;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.testing.Prerequisites;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** Hadoop's mini cluster, in a process that ends with this JVM. Without its jars a test is skipped, or fails in CI. */
public final class HdfsCluster implements AutoCloseable {
    private final Process process;
    private final String root;

    public HdfsCluster(Path directory) throws IOException {
        Path source =
                Path.of(System.getProperty("project.root"), "flink-lance-common/src/test/resources/MiniHdfs.java");
        Path log = directory.resolve("hdfs.log");
        process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classPath(),
                        source.toString())
                .directory(directory.toFile())
                .redirectError(log.toFile())
                .start();
        root = process.inputReader(StandardCharsets.UTF_8).readLine();
        assertThat(root).as(Files.readString(log)).startsWith("hdfs://127.0.0.1:");
    }

    /** Hadoop's jars, the working directory for its configuration, and this JVM's classes. */
    public static String classPath() {
        String jars = Prerequisites.require("HDFS_JARS", "run eval \"$(.ci/install-hdfs)\" to test on HDFS");
        return String.join(File.pathSeparator, jars + "/*", ".", System.getProperty("java.class.path"));
    }

    public String root() {
        return root;
    }

    /** A directory that nothing has used. */
    public String newUri() {
        return root + "/" + UUID.randomUUID();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
