package io.flinklance.benchmarks.remote;

import io.flinklance.benchmarks.peers.RemoteTrial;
import io.flinklance.benchmarks.proxy.Bucket;
import io.flinklance.benchmarks.proxy.Figures;
import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.ChildJvm;
import io.flinklance.benchmarks.support.Stats;
import io.flinklance.benchmarks.support.WorkDirectory;
import io.flinklance.testing.Minio;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Measures the engine and the peers on an object store whose requests take time. docs/performance.md gives the method. */
public final class RemoteBenchmark {
    private static final List<String> PARTS = List.of("cases", "peers");
    private static final List<String> CONTENDERS = List.of("ours", "paimon", "lance-core");

    private final Arguments arguments;
    private final Map<String, List<Double>> reports = new HashMap<>();
    private final List<String> parts;
    private final List<Case> cases;
    private final List<String> jobs;
    private final List<String> contenders;
    private boolean failed;

    private RemoteBenchmark(Arguments arguments) {
        this.arguments = arguments;
        this.parts = arguments.someOf("parts", PARTS);
        this.cases = new ArrayList<>(Case.named(arguments.someOf("cases", Case.labels())));
        this.jobs = arguments.someOf("jobs", RemoteTrial.STEPS);
        this.contenders = arguments.someOf("contenders", CONTENDERS);
        if (arguments.isOn("grouped") && cases.remove(Case.UPSERT_BESIDE_LANCE_CORE)) {
            System.err.println("lance-core cannot write to a grouped table, so its case is left out.");
        }
    }

    public static void main(String[] args) {
        Arguments arguments = Arguments.parse(
                args,
                "parts=" + String.join(",", PARTS),
                "cases=" + String.join(",", Case.labels()),
                "grouped=off",
                "jobs=" + String.join(",", RemoteTrial.STEPS),
                "contenders=" + String.join(",", CONTENDERS),
                "our-options=",
                "workload=events",
                "scale=1",
                "repeats=3",
                "parallelism=2",
                "checkpoint=2s",
                "delay-ms=40",
                "limit-seconds=60",
                "trace=off",
                "heap=3g");
        System.exit(new RemoteBenchmark(arguments).run() ? 0 : 1);
    }

    /** Returns false if a step threw or gave wrong rows. A missed target is only printed. */
    private boolean run() {
        Bucket server = new Bucket(Minio.get().port());
        try (WorkDirectory work = WorkDirectory.create("")) {
            Path temporary = work.path();
            if (parts.contains("cases")) {
                CaseReport report = new CaseReport(reports, arguments.decimal("delay-ms") / 1000);
                runAll(
                        cases.stream().map(Case::label).toList(),
                        label -> new Figures(label, reports),
                        labels -> start(CaseRunner.class, labels, server, temporary));
                System.out.println(report.markdown(cases));
            }
            if (parts.contains("peers")) {
                PeerReport report = new PeerReport(reports);
                for (String contender : contenders) {
                    runAll(
                            jobs,
                            job -> report.figures(contender, job),
                            steps -> start(RemoteTrial.class, contender + "," + steps, server, temporary));
                }
                System.out.println(report.markdown(jobs, contenders));
                System.out.println("Medians of " + arguments.text("repeats") + " on " + arguments.text("workload")
                        + " at scale " + arguments.text("scale") + "; our options beyond the defaults: "
                        + arguments.pairs("our-options") + ".");
            }
        }
        System.out.println(
                "MinIO with " + arguments.text("delay-ms") + " ms added to each request, on " + Stats.machine() + ".");
        return !failed;
    }

    /** A child ends with a step that fails or passes its limit, and a new one then takes the steps after that. */
    private void runAll(List<String> steps, Function<String, Figures> figures, Function<String, ChildJvm> child) {
        for (List<String> left = steps; !left.isEmpty(); ) {
            try (ChildJvm running = child.apply(String.join(",", left))) {
                reports.putAll(running.finish());
            }
            List<String> untried = left.stream()
                    .filter(step -> !figures.apply(step).wasTried())
                    .toList();
            if (untried.size() == left.size()) {
                throw new IllegalStateException("A child JVM measured none of " + left + ", for the reason above.");
            }
            left = untried;
        }
        failed |= steps.stream().map(figures).anyMatch(Figures::failed);
    }

    private ChildJvm start(Class<?> main, String subject, Bucket server, Path temporary) {
        List<String> args = new ArrayList<>(List.of(Integer.toString(server.port()), subject));
        args.addAll(arguments.toCommandLine());
        String heap = arguments.text("heap");
        return ChildJvm.start(
                main,
                List.of("-Xms" + heap, "-Xmx" + heap, "-XX:+UseG1GC", "-Djava.io.tmpdir=" + temporary),
                args,
                environment -> {
                    server.confine(environment);
                    // By default lance-core leaves two cores to I/O, which on a small machine is most of them.
                    environment.putIfAbsent(
                            "LANCE_CPU_THREADS",
                            Integer.toString(Runtime.getRuntime().availableProcessors()));
                });
    }
}
