package io.flinklance.benchmarks.tail;

import static java.util.Objects.requireNonNull;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.ChildJvm;
import io.flinklance.benchmarks.support.SizeTable;
import io.flinklance.benchmarks.support.Stats;
import io.flinklance.benchmarks.support.Target;
import io.flinklance.benchmarks.support.WorkDirectory;
import io.flinklance.internal.table.manifest.LayoutLimits;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/**
 * Commit-to-emit latency on a wide grouped table, then a catch-up over many versions in a small heap. The catch-up is
 * repeated for each number of {@code --fragments}, and for the first on revision 1 of the layout.
 */
public final class TailBenchmark {
    private static final int ALLOWED_MILLIS_OVER_INTERVAL = 50;
    private static final int TARGET_VERSIONS_PER_SECOND = 1_870;

    private TailBenchmark() {}

    static Arguments arguments(String[] args) {
        return Arguments.parse(
                args,
                "columns=500",
                "fragments=20000,1000000",
                "rows=2048",
                "poll-ms=100",
                "warm-up=200",
                "commits=500",
                "versions=10000",
                "runs=3",
                "revision-1=on",
                "heap-mb=512",
                "dir=");
    }

    public static void main(String[] args) throws Exception {
        Arguments arguments = arguments(args);
        List<Integer> sizes = arguments.integers("fragments");
        List<Double> latencies = List.of();
        Map<String, List<Double>> catchUps = new HashMap<>();
        for (int fragments : sizes) {
            try (WorkDirectory work = WorkDirectory.create(arguments.text("dir"));
                    Appender appender = new Appender(work.path(), arguments, fragments, LayoutLimits.DEFAULT)) {
                if (catchUps.isEmpty() && arguments.integer("commits") > 0) {
                    latencies = latencies(arguments, work.path(), appender);
                }
                catchUp(arguments, work.path(), appender, arguments.integer("runs"))
                        .forEach((figure, runs) -> catchUps.computeIfAbsent(figure, name -> new ArrayList<>())
                                .add(Stats.median(runs)));
            }
        }
        Map<String, List<Double>> peer = Map.of();
        if (arguments.isOn("revision-1")) {
            try (WorkDirectory work = WorkDirectory.create(arguments.text("dir"));
                    Appender appender =
                            new Appender(work.path(), arguments, sizes.get(0), LayoutLimits.DEFAULT.withRevision(1))) {
                peer = catchUp(arguments, work.path(), appender, 1);
            }
        }
        print(arguments, latencies, catchUps, peer);
    }

    /** Commits the versions, and returns what each job reported that then read them, in a new process. */
    private static Map<String, List<Double>> catchUp(Arguments arguments, Path table, Appender appender, int runs) {
        long first = appender.version() + 1;
        long last = first + arguments.number("versions") - 1;
        System.err.println("Committing " + arguments.text("versions") + " versions to catch up with");
        while (appender.version() < last) {
            appender.append();
        }
        Map<String, List<Double>> reports = new HashMap<>();
        for (int run = 0; run < runs; run++) {
            try (ChildJvm job = TailJob.start(arguments, table, first, last)) {
                job.finish()
                        .forEach((figure, values) -> reports.computeIfAbsent(figure, name -> new ArrayList<>())
                                .addAll(values));
            }
        }
        return reports;
    }

    /** Commits come at random moments of the poll interval, from this process, while another one runs the job. */
    private static List<Double> latencies(Arguments arguments, Path table, Appender appender)
            throws InterruptedException {
        System.err.println("Measuring latency");
        List<Double> latencies = new ArrayList<>();
        Random random = new Random(1);
        try (ChildJvm job = TailJob.start(arguments, table, appender.version() + 1, 0)) {
            for (int commit = -arguments.integer("warm-up"); commit < arguments.integer("commits"); commit++) {
                Thread.sleep(random.nextInt(2 * arguments.integer("poll-ms")));
                double committed = appender.append();
                double emitted = job.await(TailJob.EMITTED);
                if (commit >= 0) {
                    latencies.add(emitted - committed);
                }
            }
            job.finish();
        }
        return latencies;
    }

    private static void print(
            Arguments arguments,
            List<Double> latencies,
            Map<String, List<Double>> catchUps,
            Map<String, List<Double>> peer) {
        System.out.printf(
                "A grouped table of %s columns with fragments of %s rows, whose data files are hard links to one file."
                        + " The job reads %d columns with 2 readers, polls every %s ms and takes a checkpoint every second."
                        + " Its JobManager and TaskManager share one heap of %s MB. Latency runs from just before the"
                        + " manifest is written to the version's last row, over %d commits. A catch-up runs from submitting"
                        + " the job to its last row, and is the median of %s new processes.%n%s%n%n",
                arguments.text("columns"),
                arguments.text("rows"),
                TailJob.COLUMNS.size(),
                arguments.text("poll-ms"),
                arguments.text("heap-mb"),
                latencies.size(),
                arguments.text("runs"),
                Stats.machine());
        SizeTable table = new SizeTable(arguments.integers("fragments"));
        if (!latencies.isEmpty()) {
            Target allowed =
                    Target.atMost(arguments.integer("poll-ms") + ALLOWED_MILLIS_OVER_INTERVAL, TailBenchmark::millis);
            table.row("Commit to emit, median", List.of(Stats.median(latencies)), TailBenchmark::millis, Target.NONE)
                    .row(
                            "Commit to emit, p99",
                            List.of(Stats.percentile(latencies, 99)),
                            TailBenchmark::millis,
                            allowed)
                    .row(
                            "Commit to emit, worst",
                            List.of(Stats.percentile(latencies, 100)),
                            TailBenchmark::millis,
                            Target.NONE);
        }
        String catchUp = "Catching up over " + arguments.text("versions") + " versions";
        Map<String, String> times = new LinkedHashMap<>();
        times.put(TailJob.SECONDS, catchUp + ", in a new process");
        times.put(TailJob.START_SECONDS, "Of that, until the first version is read");
        times.put(TailJob.JOB_SECONDS, "Until the client sees the job's end");
        times.put(TailJob.WARM_SECONDS, catchUp + ", as its second job");
        times.forEach((key, label) -> table.row(label, requireNonNull(catchUps.get(key)), Stats::seconds, Target.NONE));
        double versions = arguments.decimal("versions");
        for (String key : List.of(TailJob.SECONDS, TailJob.WARM_SECONDS)) {
            String job = key.equals(TailJob.SECONDS) ? "New process: " : "Second job: ";
            List<Double> each = requireNonNull(catchUps.get(key)).stream()
                    .map(all -> all / versions)
                    .toList();
            table.row(job + "time per version", each, Stats::seconds, Target.AT_MOST_TWICE)
                    .row(
                            job + "versions per second",
                            each.stream().map(time -> 1 / time).toList(),
                            Stats::count,
                            Target.atLeast(TARGET_VERSIONS_PER_SECOND, Stats::count));
            for (double seconds : peer.getOrDefault(key, List.of())) {
                table.row(job + "the same on revision 1", List.of(versions / seconds), Stats::count, Target.NONE)
                        .row(
                                job + "speed to revision 1's",
                                List.of(seconds / versions / each.get(0)),
                                Stats::ratio,
                                Target.NONE);
            }
        }
        System.out.println(table.row(
                "Most heap in use after a collection",
                requireNonNull(catchUps.get(TailJob.HEAP)),
                Stats::bytes,
                Target.atMost(arguments.integer("heap-mb") * 1e6, Stats::bytes)));
    }

    private static String millis(double value) {
        return String.format(Locale.ROOT, "%.0f ms", value);
    }
}
