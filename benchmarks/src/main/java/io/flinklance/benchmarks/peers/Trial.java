package io.flinklance.benchmarks.peers;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.ChildJvm;
import io.flinklance.benchmarks.support.WorkDirectory;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** One contender on one workload, in a JVM of its own. It takes the benchmark's arguments, narrowed to one of each. */
final class Trial {
    static final String WRITE = "write";
    static final String SCAN = "scan";
    static final String EMPTY_SCAN = "empty";
    static final String CPU = " CPU";
    static final String BYTES = "bytes";
    static final String RESIDENT = "resident";

    private final Arguments arguments;
    private final Contender contender;
    private final Setup setup;

    private Trial(Arguments arguments) {
        Workload workload = Workload.named(arguments.text("workloads"));
        this.arguments = arguments;
        this.contender = Contender.named(arguments.text("contenders"));
        this.setup = new Setup(
                workload,
                workload.rows(arguments.decimal("scale")),
                arguments.integer("parallelism"),
                Boolean.parseBoolean(arguments.text("object-reuse")),
                new CpuMeter(),
                null,
                null);
    }

    @SuppressWarnings("CatchAndPrintStackTrace") // The peers leave threads behind, so the JVM has to be told to exit.
    public static void main(String[] args) {
        try {
            new Trial(PeersBenchmark.parse(args)).run();
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    private void run() throws Exception {
        try (Driver driver = contender.open(setup)) {
            measure(WRITE, () -> {
                try (WorkDirectory work = WorkDirectory.create(arguments.text("dir"))) {
                    double seconds = driver.write(work.path().resolve("table").toString());
                    return new Round(seconds, setup.cpu().seconds());
                }
            });
            if (contender != Contender.GENERATOR) {
                scan(driver);
            }
        }
        if (contender == Contender.GENERATOR) {
            try (FlinkJobs jobs = new FlinkJobs(setup)) {
                measure(
                        EMPTY_SCAN,
                        () -> new Round(jobs.scanNothing(), setup.cpu().seconds()));
            }
        }
        ChildJvm.report(RESIDENT, ChildJvm.peakResidentBytes());
    }

    private void scan(Driver driver) throws Exception {
        try (WorkDirectory work = WorkDirectory.create(arguments.text("dir"))) {
            Path written = work.path().resolve("table");
            driver.write(written.toString());
            ChildJvm.report(BYTES, (double) WorkDirectory.size(written));
            String table = driver.tableToScan(
                    written.toString(), work.path().resolve("spare").toString());
            long expected = Checksum.expected(setup.workload(), setup.rows());
            measure(SCAN, () -> {
                Driver.Scan scan = driver.scan(table);
                if (scan.checksum() != expected) {
                    throw new IllegalStateException(contender.title() + " did not return the rows that were written");
                }
                return new Round(scan.seconds(), setup.cpu().seconds());
            });
        }
    }

    /** A short job needs many rounds before the compiler has finished with Flink's own code, so warming up is by time. */
    private void measure(String step, Callable<Round> round) throws Exception {
        long start = System.nanoTime();
        while (System.nanoTime() - start < TimeUnit.SECONDS.toNanos(arguments.number("warm-up-seconds"))) {
            round.call();
        }
        setup.cpu().waitForIdle(true);
        for (int i = 0; i < arguments.integer("repeats"); i++) {
            Round measured = round.call();
            ChildJvm.report(step, measured.seconds());
            ChildJvm.report(step + CPU, measured.cpuSeconds());
        }
        setup.cpu().waitForIdle(false);
    }

    private record Round(double seconds, double cpuSeconds) {}
}
