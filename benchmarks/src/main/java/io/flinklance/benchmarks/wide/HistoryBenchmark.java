package io.flinklance.benchmarks.wide;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.Stats;
import io.flinklance.benchmarks.support.WorkDirectory;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.table.LanceTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * What the newest page of a long history costs, and whether commits and polls slow down along it. Each version appends
 * a fragment; once there are {@code --max-fragments}, it also removes the oldest.
 */
public final class HistoryBenchmark {
    private static final int PAGE = 20;
    private static final int COLUMNS = 10;
    private static final int WINDOW = 500;

    private final List<Contender> contenders;
    private final int versions;
    private final int maxFragments;

    private HistoryBenchmark(Arguments arguments) {
        contenders = Contender.parse(arguments.list("systems"));
        versions = arguments.integer("versions");
        maxFragments = arguments.integer("max-fragments");
    }

    public static void main(String[] args) {
        new HistoryBenchmark(Arguments.parse(args, "systems=stock,flat,grouped", "versions=2000", "max-fragments=2000"))
                .run();
    }

    private void run() {
        Comparison results = new Comparison(contenders);
        for (Contender contender : contenders) {
            System.err.println(contender.label());
            try (WorkDirectory scratch = WorkDirectory.create("")) {
                writeHistory(contender, scratch.path(), results);
                try (Worker reader = new Worker(contender, scratch.path(), false, "1g")) {
                    measurePage(contender, reader, results);
                }
            }
        }
        System.out.printf(
                Locale.ROOT,
                "%,d versions of at most %,d fragments, all written by flink-lance; %s.%n%n%s",
                versions,
                maxFragments,
                Stats.machine(),
                results.table());
    }

    private void writeHistory(Contender contender, Path path, Comparison results) {
        WideTables files = new WideTables(path, COLUMNS, 16, contender == Contender.STOCK);
        files.create(1, contender == Contender.GROUPED ? "auto" : null, false);
        List<Double> commits = new ArrayList<>();
        List<Double> polls = new ArrayList<>();
        try (TableContext writer = TableContext.open(path.toString(), WideTables.storageOptions(false));
                LanceTable follower = LanceTable.open(path.toString())) {
            for (long version = 1; version < versions; version = writer.latest().version()) {
                Fragment fragment = files.newFragment();
                commits.add(millisOf(() -> new Committer(writer).commit(draft -> {
                    if (draft.base().fragments().size() >= maxFragments) {
                        draft.removeFragment(draft.base().fragments().first().id());
                    }
                    draft.addFragment(fragment);
                })));
                long seen = follower.snapshots().latest().version();
                polls.add(millisOf(() -> follower.snapshots().laterThan(seen, PAGE)));
            }
        }
        if (contender != Contender.STOCK) {
            for (int percent : new int[] {10, 100}) {
                int end = Math.max(1, (int) ((long) commits.size() * percent / 100));
                int start = Math.max(0, end - WINDOW);
                results.put(
                        "Commit at " + percent + "% of the history, median ms",
                        contender,
                        Stats.median(commits.subList(start, end)));
                results.put(
                        "Idle poll at " + percent + "% of the history, median ms",
                        contender,
                        Stats.median(polls.subList(start, end)));
            }
        }
    }

    private static double millisOf(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e6;
    }

    private static void measurePage(Contender contender, Worker reader, Comparison results) {
        long before = reader.ask("manifests-read", ManifestNaming.DIRECTORY).result();
        List<Double> millis = Stream.generate(
                        () -> reader.ask("newest-times", PAGE).millis())
                .limit(11)
                .toList();
        long read = reader.ask("manifests-read", ManifestNaming.DIRECTORY).result() - before;
        results.put("Newest " + PAGE + " versions with times, median ms", contender, Stats.median(millis));
        results.put("Manifests read for them", contender, before < 0 ? -1 : (double) read / millis.size());
    }
}
