package io.flinklance.benchmarks.wide;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.WorkDirectory;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.maintenance.Verification;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** One grouped table with a writer and a following reader, which notes the figures of what is done to it. */
final class SizedTable implements AutoCloseable {
    /** The columns of the large fragments. All are in the reader's group. */
    private static final int LARGE_COLUMNS = 16;

    private final WorkDirectory work;
    private final Path directory;
    private final Variant variant;
    private final Supplier<Fragment> newFragment;
    private final CountingStore store;
    private final TableHandle writer;
    private final PlanningReader reader;
    private final Map<Figure, Double> figures = new EnumMap<>(Figure.class);

    SizedTable(Arguments arguments, Variant variant, int fragments) {
        this.work = WorkDirectory.create("");
        this.directory = work.path();
        this.variant = variant;
        this.newFragment = variant.create(directory, arguments, fragments);
        this.store = new CountingStore(ObjectStores.open(directory.toString(), WideTables.storageOptions(false)));
        this.writer = TableHandle.open(TableContext.isolated(store));
        this.reader = new PlanningReader(directory, false);
    }

    Map<Figure, Double> figures() {
        return figures;
    }

    /** What some appends and the reader's polls after them have cost. */
    static final class Totals {
        private long appends;
        private long versions;
        private long bytes;
        private long commitNanos;
        private long pollNanos;
    }

    /** Appends a fragment, and lets the reader plan that version and the fold, if one follows. */
    void append(Totals totals) {
        Fragment fragment = newFragment.get();
        store.reset();
        long began = System.nanoTime();
        new Committer(writer.context()).commit(draft -> draft.addFragment(fragment));
        totals.commitNanos += System.nanoTime() - began;
        totals.bytes += store.bytesWritten("");
        totals.appends++;
        long newest = newest();
        for (int expected = 1; !reader.hasPlanned(newest); expected = 0) {
            long polledAt = System.nanoTime();
            PlanningReader.Polled polled = reader.poll();
            totals.pollNanos += System.nanoTime() - polledAt;
            totals.versions++;
            require(polled.tasks() == expected, "An append or a fold gave " + polled.tasks() + " tasks");
            noteMost(expected == 1 ? variant.readAfterAppend() : variant.readAfterFold(), (double) polled.bytes());
        }
    }

    void note(Totals totals) {
        figures.put(variant.appendBytes(), (double) totals.bytes / totals.appends);
        if (variant == Variant.PLAIN) {
            figures.put(Figure.COMMIT_SECONDS, totals.commitNanos / 1e9 / totals.appends);
            figures.put(Figure.POLL_SECONDS, totals.pollNanos / 1e9 / totals.versions);
        }
    }

    void planFullScan() {
        long began = System.nanoTime();
        try (PlanningReader scan = new PlanningReader(directory, true)) {
            long tasks = scan.poll().tasks();
            figures.put(Figure.FIRST_TASK_SECONDS, secondsSince(began));
            long newest = newest();
            while (!scan.hasPlanned(newest)) {
                tasks += scan.poll().tasks();
            }
            figures.put(Figure.SCAN_PLAN_SECONDS, secondsSince(began));
            require(tasks == fragments(), "A scan of " + fragments() + " fragments had " + tasks + " tasks");
        }
    }

    void addNullColumn() {
        writer.addColumns(OurClient.column("empty"));
        followQuietly(Figure.READ_AFTER_NULL_COLUMN);
    }

    void addComputedColumn() {
        long before = WideTables.metadataBytes(directory);
        long began = System.nanoTime();
        // The counting store would keep the name of every file.
        try (TableHandle uncounted = TableHandle.open(WideTables.open(directory))) {
            OurClient.addComputedColumn(uncounted, "added");
        }
        figures.put(Figure.COLUMN_SECONDS, secondsSince(began));
        figures.put(Figure.COLUMN_BYTES, (double) (WideTables.metadataBytes(directory) - before) / fragments());
        followQuietly(Figure.READ_AFTER_COLUMN);
    }

    void fill() throws InterruptedException {
        CellFills fills = new CellFills(directory, writer.context(), LARGE_COLUMNS);
        while (!reader.hasPlanned(newest())) {
            reader.poll();
        }
        List<String> names = writer.context().latest().schema().names();
        for (int cells : new int[] {2, 200, CellFills.ALL_CELLS}) {
            fills.fill(names.get(names.indexOf("empty") - 1), cells);
            followQuietly(Figure.READ_AFTER_FILL_ELSEWHERE);
        }
        fill(fills, "c10", 2, Figure.FILL_FEW);
        figures.put(Figure.FILL_SECONDS, fill(fills, "c11", 200, Figure.FILL_MORE));
        fill(fills, "c12", 20_000, Figure.FILL_MANY);
        fill(fills, "c13", CellFills.ALL_CELLS, Figure.FILL_ALL);
    }

    private double fill(CellFills fills, String column, int cells, Figure bytes) throws InterruptedException {
        CellFills.Filled filled = fills.fill(column, cells);
        figures.put(bytes, (double) filled.bytes());
        figures.merge(Figure.FILL_VISIBLE, filled.visible(), Math::min);
        followQuietly(Figure.READ_AFTER_FILL_IN_GROUP);
        return filled.seconds();
    }

    void expire() {
        long began = System.nanoTime();
        try (TableHandle table = TableHandle.open(WideTables.open(directory))) {
            long kept = table.maintenance()
                    .expire(Retention.of(1, null), false, Progress.NONE)
                    .versionsKept();
            require(kept == 1, "Expiry kept " + kept + " versions");
        }
        figures.put(Figure.EXPIRY_SECONDS, secondsSince(began));
    }

    /** Drops all columns but one first, since decoding them would take hours at a million fragments. */
    void verify() {
        try (TableHandle table = TableHandle.open(WideTables.open(directory))) {
            table.dropColumns(
                    table.context().latest().schema().names().stream().skip(1).toList());
            long began = System.nanoTime();
            Verification result = table.maintenance().verify(false, Progress.NONE);
            figures.put(Figure.VERIFY_SECONDS, secondsSince(began));
            require(result.problems().isEmpty() && result.files() > fragments(), "Verify gave " + result);
        }
    }

    /** Lets the reader plan versions that do not concern it. */
    private void followQuietly(Figure bytes) {
        long newest = newest();
        while (!reader.hasPlanned(newest)) {
            PlanningReader.Polled polled = reader.poll();
            require(polled.tasks() == 0, "A change to other columns gave " + polled.tasks() + " tasks");
            noteMost(bytes, (double) polled.bytes());
        }
    }

    private void noteMost(Figure figure, double value) {
        figures.merge(figure, value, Math::max);
    }

    private long newest() {
        return writer.snapshots().latest().version();
    }

    private long fragments() {
        return writer.context().latest().fragments().size();
    }

    private static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalStateException(otherwise);
        }
    }

    @Override
    public void close() {
        try (work;
                writer) {
            reader.close();
        }
    }
}
