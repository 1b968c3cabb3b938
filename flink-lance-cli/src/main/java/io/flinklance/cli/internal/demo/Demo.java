package io.flinklance.cli.internal.demo;

import io.flinklance.LanceException;
import io.flinklance.cli.internal.script.EmbeddedFlink;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.jspecify.annotations.Nullable;

/** Runs the demo and prints each stage as it happens. Every figure is measured, and a row that is lost or repeated fails it. */
public record Demo(Path folder, String table, MiniCluster cluster, VersionReader reader, PrintWriter out) {
    private static final int VERSIONS_PER_JOB = 3;
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    public static void run(Path folder, PrintWriter out) throws Exception {
        String table = folder.resolve("events.lance").toString();
        Configuration settings = EmbeddedFlink.configuration();
        settings.setString("rest.bind-port", "0");
        try (MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                        .setConfiguration(settings)
                        .setNumSlotsPerTaskManager(1)
                        .build());
                VersionReader reader = new VersionReader(table, out)) {
            new Demo(folder, table, cluster, reader, out).run();
        }
    }

    private void run() throws Exception {
        Events.createTable(table);
        out.println("1. A table of " + Events.FIRST_WIDTH + " columns in " + reader.groupCount()
                + " column groups, with data: " + table);
        out.println("   A reader queries " + String.join(" and ", VersionReader.COLUMNS) + " in each new version.");
        reader.catchUp();

        out.println("2. One Flink job ingests, one version per checkpoint. A second tails "
                + String.join(", ", TailJob.COLUMNS) + ".");
        cluster.start();
        try (TailJob tail = new TailJob(table)) {
            IngestJob.Stopped first = ingest(Events.FIRST_WIDTH, null);
            String added = Events.feature(Events.FIRST_WIDTH);
            out.println("3. The ingest stops with a savepoint and restarts with one more column, " + added
                    + ". The tail runs on.");
            IngestJob.Stopped second = ingest(Events.FIRST_WIDTH + 1, first.savepoint());

            long sent = Events.INITIAL_ROWS + first.rows() + second.rows();
            await("the tail to read " + sent + " rows", () -> tail.seen().rows() >= sent);
            tail.seen().requireEachOnce(sent, "the tail");
            reader.newest().requireEachOnce(sent, "the last version");
            long filled = reader.countValues(added);
            if (filled != second.rows()) {
                throw new LanceException(added + " has " + filled + " values, but " + second.rows() + " were sent.");
            }
            out.println(String.format(
                    Locale.ROOT,
                    "4. Checked: all %,d rows arrived exactly once, in the table and in the tail; the last %,d have %s.",
                    sent,
                    filled,
                    added));
        }
    }

    private IngestJob.Stopped ingest(int width, @Nullable String savepoint) throws Exception {
        long target = reader.catchUp() + VERSIONS_PER_JOB;
        IngestJob job = new IngestJob(cluster, table, width, savepoint);
        await("version " + target, () -> {
            job.requireRunning();
            return reader.catchUp() >= target;
        });
        IngestJob.Stopped stopped = job.stop(folder.resolve("savepoints"));
        reader.catchUp();
        return stopped;
    }

    private static void await(String what, BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > TIMEOUT.toNanos()) {
                throw new LanceException(
                        "The demo gave up waiting for " + what + ". Run it with --verbose to see why.");
            }
            Thread.sleep(50);
        }
    }
}
