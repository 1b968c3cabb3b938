package io.flinklance.benchmarks.wide;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.Stats;
import io.flinklance.benchmarks.support.SvgChart;
import io.flinklance.benchmarks.support.WorkDirectory;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.manifest.GroupRef;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/**
 * What appends and added columns cost a writer and a reader of a wide table, in separate processes. The two flat
 * tables get fewer appends and columns than the grouped one, since each rewrites their whole manifest.
 *
 * <p>That compares the {@code --systems}. Before it, {@link Growth} measures grouped tables of the {@code --sizes}.
 */
public final class WideBenchmark {
    private static final String APPEND_MB = "Append: metadata written, mean MB";
    private static final String APPEND_MS = "Append: commit, mean ms";
    private static final String COLUMN_MB = "Column with values: metadata written for the last, MB";
    private static final String NULL_COLUMN_MS = "All-null column: commit, median ms";
    private static final int BLOCK = 1000;
    private static final int NULL_COLUMNS = 5;
    private static final double MB = 1e6;

    private final List<Contender> contenders;
    private final int columns;
    private final int fragments;
    private final int rows;
    private final int appends;
    private final int flatAppends;
    private final int addedColumns;
    private final int flatAddedColumns;
    private final int fragmentsPerAppend;
    private final boolean stableRowIds;
    private final boolean deletions;
    private final boolean fsync;
    private final String heap;
    private final String chart;

    private WideBenchmark(Arguments arguments) {
        contenders = Contender.parse(arguments.list("systems"));
        columns = arguments.integer("columns");
        fragments = arguments.integer("fragments");
        rows = arguments.integer("rows-per-fragment");
        appends = arguments.integer("appends");
        flatAppends = arguments.integer("flat-appends");
        addedColumns = arguments.integer("added-columns");
        flatAddedColumns = arguments.integer("flat-added-columns");
        fragmentsPerAppend = arguments.integer("fragments-per-append");
        stableRowIds = arguments.isOn("stable-row-ids");
        deletions = arguments.isOn("deletions");
        fsync = arguments.isOn("fsync");
        heap = arguments.text("heap");
        chart = arguments.text("chart");
    }

    public static void main(String[] args) {
        Arguments arguments = arguments(args);
        if (!arguments.list("sizes").isEmpty()) {
            Growth.print(arguments);
        }
        if (!arguments.list("systems").isEmpty()) {
            new WideBenchmark(arguments).run();
        }
    }

    static Arguments arguments(String[] args) {
        return Arguments.parse(
                args,
                "systems=stock,flat,grouped",
                "columns=500",
                "fragments=20000",
                "rows-per-fragment=2048",
                "appends=5000",
                "flat-appends=10",
                "added-columns=20",
                "flat-added-columns=1",
                "fragments-per-append=1",
                "stable-row-ids=off",
                "deletions=off",
                "fsync=off",
                "heap=1g",
                "sizes=20000,1000000",
                "variants=plain,deletions,stable-row-ids,many-columns",
                "column-with-values=on",
                "expire=on",
                "verify=off",
                "chart=");
    }

    private void run() {
        Comparison results = new Comparison(contenders);
        for (Contender contender : contenders) {
            try (WorkDirectory scratch = WorkDirectory.create("")) {
                new Run(contender, scratch.path(), results).measure();
            }
        }
        System.out.printf(
                Locale.ROOT,
                "%,d columns, %,d fragments of %,d rows, %s heap, fsync %s; %s.%nData files are hard links to one real file.%n%n%s",
                columns,
                fragments,
                rows,
                heap,
                fsync ? "on" : "off",
                Stats.machine(),
                results.table());
        if (!chart.isEmpty()) {
            new SvgChart()
                    .bars("Metadata written per append, mean", results.byLabel(APPEND_MB), mb -> Stats.bytes(mb * MB))
                    .bars("Append commit, mean", results.byLabel(APPEND_MS), ms -> Stats.seconds(ms / 1000))
                    .bars(
                            "Metadata written to add a column with values",
                            results.byLabel(COLUMN_MB),
                            mb -> Stats.bytes(mb * MB))
                    .bars("Adding an all-null column", results.byLabel(NULL_COLUMN_MS), ms -> Stats.seconds(ms / 1000))
                    .write(Path.of(chart));
        }
    }

    /** One system's turn, on a table of its own. */
    private final class Run {
        private final Contender contender;
        private final Path table;
        private final Comparison results;
        private final boolean grouped;
        private final List<Worker.Measured> catchUps = new ArrayList<>();

        Run(Contender contender, Path table, Comparison results) {
            this.contender = contender;
            this.table = table;
            this.results = results;
            this.grouped = contender == Contender.GROUPED;
        }

        void measure() {
            progress("creating the table");
            WideTables files = new WideTables(table, columns, rows, contender == Contender.STOCK);
            files.create(fragments, grouped ? "auto" : null, stableRowIds);
            if (deletions) {
                deleteFromEveryFragment();
            }
            try (Worker writer = new Worker(contender, table, fsync, heap);
                    Worker reader = new Worker(contender, table, fsync, heap)) {
                measureAppends(files, writer, reader);
                long before = reader.ask("catch-up").result();
                long sum = reader.ask("query", "c1").result();
                long groupsRead =
                        reader.ask("manifests-read", GroupRef.DIRECTORY).result();
                int added = grouped ? addedColumns : flatAddedColumns;
                long after = measureComputedColumns(added, before, writer, reader, sum);
                measureNullColumns(writer, reader, sum);

                put("Reader after a column is added: catch-up, median ms", median(catchUps, Worker.Measured::millis));
                put(
                        "Reader after a column is added: bytes read, median MB",
                        median(catchUps, Worker.Measured::bytesRead) / MB);
                long groupsReadSince =
                        reader.ask("manifests-read", GroupRef.DIRECTORY).result() - groupsRead;
                put(
                        "Reader after a column is added: group manifests read",
                        groupsRead < 0 ? -1 : (double) groupsReadSince);
                measureQueries(reader, before, after, sum);
            }
        }

        private void deleteFromEveryFragment() {
            try (TableContext context = TableContext.open(table.toString(), WideTables.storageOptions(false))) {
                new Committer(context)
                        .commit(draft ->
                                draft.base().fragments().forEach(f -> draft.delete(f.id(), RoaringBitmap.bitmapOf(0))));
            }
        }

        private void measureAppends(WideTables files, Worker writer, Worker reader) {
            progress("appending");
            int count = grouped ? appends : flatAppends;
            List<Double> commits = new ArrayList<>();
            List<Double> refreshes = new ArrayList<>();
            long bytes = metadataBytes();
            long blockStart = bytes;
            long heaviestBlock = -1;
            for (int i = 1; i <= count; i++) {
                commits.add(writer.append(Stream.generate(files::newFragment)
                                .limit(fragmentsPerAppend)
                                .toList())
                        .millis());
                refreshes.add(reader.ask("catch-up").millis());
                if (i % BLOCK == 0) {
                    long now = metadataBytes();
                    heaviestBlock = Math.max(heaviestBlock, now - blockStart);
                    blockStart = now;
                }
            }
            put("Appends", count);
            put(APPEND_MB, (metadataBytes() - bytes) / MB / count);
            put("Append: the same over the heaviest 1,000, MB", heaviestBlock / MB / BLOCK);
            put(APPEND_MS, commits.stream().mapToDouble(millis -> millis).sum() / count);
            put("Append: slowest commit, ms", Collections.max(commits));
            put("Append: reader's refresh, median ms", Stats.median(refreshes));
        }

        /** Returns the version after the last column. */
        private long measureComputedColumns(int count, long version, Worker writer, Worker reader, long sum) {
            List<Double> seconds = new ArrayList<>();
            List<Double> megabytes = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                progress("adding column " + (i + 1) + " of " + count);
                long bytes = metadataBytes();
                seconds.add(writer.ask("add-computed", "added" + i).millis() / 1000);
                megabytes.add((metadataBytes() - bytes) / MB);
                catchUp(reader, sum);
                // Both the added column and c1 are c0 + 1.
                requireEqual(
                        writer.ask("open-and-query", version + i + 1, "added" + i)
                                .result(),
                        sum);
            }
            put("Columns added with values", count);
            if (count > 0) {
                put("Column with values: metadata written for the first, MB", megabytes.get(0));
                put(COLUMN_MB, megabytes.get(count - 1));
                put("Column with values: data and commit, median s", Stats.median(seconds));
            }
            return version + count;
        }

        private void measureNullColumns(Worker writer, Worker reader, long sum) {
            progress("adding all-null columns");
            List<Double> commits = new ArrayList<>();
            for (int i = 0; i < NULL_COLUMNS; i++) {
                commits.add(writer.ask("add-null", "empty" + i).millis());
                catchUp(reader, sum);
            }
            put(NULL_COLUMN_MS, Stats.median(commits));
        }

        private void catchUp(Worker reader, long sum) {
            catchUps.add(reader.ask("catch-up"));
            requireEqual(reader.ask("query", "c1").result(), sum);
        }

        /** Alternates between the two versions, after a warm-up, so that drift hits both alike. */
        private void measureQueries(Worker reader, long before, long after, long sum) {
            progress("querying");
            int repeats = grouped ? 100 : 5;
            Map<Boolean, List<Double>> millis = Map.of(false, new ArrayList<>(), true, new ArrayList<>());
            for (int i = -repeats; i < 2 * repeats; i++) {
                boolean later = i % 2 != 0;
                Worker.Measured query = reader.ask("open-and-query", later ? after : before, "c1");
                requireEqual(query.result(), sum);
                if (i >= 0) {
                    Objects.requireNonNull(millis.get(later)).add(query.millis());
                }
            }
            double earlier = Stats.median(Objects.requireNonNull(millis.get(false)));
            put("Open and query an untouched column, median ms", earlier);
            put(
                    "The same after the columns with values, times as long",
                    Stats.median(Objects.requireNonNull(millis.get(true))) / earlier);
        }

        private long metadataBytes() {
            return WideTables.metadataBytes(table);
        }

        private void put(String figure, double value) {
            results.put(figure, contender, value);
        }

        private void progress(String step) {
            System.err.println(contender.label() + ": " + step);
        }
    }

    private static double median(List<Worker.Measured> samples, ToDoubleFunction<Worker.Measured> value) {
        return Stats.median(samples.stream().map(value::applyAsDouble).toList());
    }

    private static void requireEqual(long actual, long expected) {
        if (actual != expected) {
            throw new IllegalStateException("A query summed to " + actual + " instead of " + expected);
        }
    }
}
