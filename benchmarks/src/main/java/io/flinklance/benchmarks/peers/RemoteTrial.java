package io.flinklance.benchmarks.peers;

import io.flinklance.benchmarks.proxy.Bucket;
import io.flinklance.benchmarks.proxy.Meter;
import io.flinklance.benchmarks.support.Arguments;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One contender's streaming write, scan and upsert through the delaying proxy, in a JVM of its own. */
public final class RemoteTrial {
    public static final List<String> STEPS = List.of("write", "scan", "upsert");

    /** The figure with the upper half of the checksum that a step's rows had. */
    public static final String CHECKSUM = "checksum";

    private final Meter meter;
    private final Setup setup;
    private final StreamingDriver driver;
    private final int repeats;
    private @Nullable String written;

    private RemoteTrial(Meter meter, Contender contender) throws Exception {
        Arguments arguments = meter.arguments();
        Workload workload = Workload.named(arguments.text("workload"));
        this.meter = meter;
        this.repeats = arguments.integer("repeats");
        this.setup = new Setup(
                workload,
                workload.rows(arguments.decimal("scale")),
                arguments.integer("parallelism"),
                true,
                new CpuMeter(),
                meter.delayed(),
                arguments.text("checkpoint"));
        this.driver = contender.openRemote(setup, arguments.pairs("our-options"));
    }

    /** The subject is the contender and then its steps. */
    public static void main(String[] args) {
        Meter.runChild(args, (meter, subject) -> {
            List<String> words = List.of(subject.split(","));
            RemoteTrial trial = null;
            for (String step : words.subList(1, words.size())) {
                meter.begin(stepName(words.get(0), step));
                if (trial == null) {
                    trial = new RemoteTrial(meter, Contender.named(words.get(0)));
                }
                trial.run(step);
            }
        });
    }

    public static String stepName(String contender, String step) {
        return contender + " " + step;
    }

    public static String title(String contender) {
        return Contender.named(contender).title();
    }

    private void run(String step) throws Exception {
        switch (step) {
            case "write" -> write();
            case "scan" -> scan();
            default -> upsert();
        }
    }

    /** The first run is the warm-up, here and below. */
    private void write() throws Exception {
        long expected = Checksum.expected(setup.workload(), setup.rows());
        driver.write(Bucket.newUri());
        for (int run = 0; run < repeats; run++) {
            String table = Bucket.newUri();
            meter.measure(() -> driver.write(table));
            check(driver.scan(table), expected);
            written = table;
        }
    }

    private void scan() throws Exception {
        long expected = Checksum.expected(setup.workload(), setup.rows());
        String table = written == null ? Bucket.newUri() : written;
        if (written == null) {
            driver.write(table);
            driver.scan(table);
        }
        for (int run = 0; run < repeats; run++) {
            meter.measure(() -> check(driver.scan(table), expected).seconds());
        }
    }

    private void upsert() throws Exception {
        Upserts upserts = Upserts.of(setup);
        long expected = upserts.checksum();
        driver.upsert(load(upserts), upserts);
        for (int run = 0; run < repeats; run++) {
            String table = load(upserts);
            meter.measure(() -> driver.upsert(table, upserts));
            check(driver.scan(table), expected);
        }
    }

    private String load(Upserts upserts) throws Exception {
        String table = Bucket.newUri();
        driver.load(table, upserts.existingRows());
        return table;
    }

    private Driver.Scan check(Driver.Scan scan, long expected) {
        if (scan.checksum() != expected) {
            throw new IllegalStateException("The table does not have the rows that were written");
        }
        meter.report(CHECKSUM, (double) (scan.checksum() >>> Integer.SIZE));
        return scan;
    }
}
