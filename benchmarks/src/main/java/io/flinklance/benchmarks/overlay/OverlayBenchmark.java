package io.flinklance.benchmarks.overlay;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.MarkdownTable;
import io.flinklance.benchmarks.support.Stats;
import io.flinklance.benchmarks.support.WorkDirectory;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Overlay;
import io.flinklance.internal.table.scan.ScanTask;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;

/**
 * Scans a local fragment into Arrow vectors, without overlays and with the most that are allowed: over a few cells, and
 * over as many as a sparse fill may cover. The three take turns, and the median of the thread's CPU time counts.
 */
public final class OverlayBenchmark {
    private static final int FEW_CELLS = 100;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private OverlayBenchmark() {}

    public static void main(String[] args) {
        Arguments arguments = Arguments.parse(
                args, "rows=300000,1000000", "dimensions=128", "one-in=" + Overlay.SPARSENESS, "seconds=4", "dir=");
        MarkdownTable report = new MarkdownTable(
                "Rows",
                "Columns",
                "No overlays",
                Overlay.MAX_LEVEL + " overlays, " + FEW_CELLS + " cells",
                Overlay.MAX_LEVEL + " overlays, 1/" + arguments.text("one-in") + " of the cells");
        for (String size : arguments.list("rows")) {
            int rows = Integer.parseInt(size);
            try (WorkDirectory directory = WorkDirectory.create(arguments.text("dir"));
                    ObjectStore store = ObjectStores.open(directory.path().toString(), Map.of("fsync", "false"));
                    BufferAllocator allocator = Allocators.create()) {
                OverlaidFragment fragment = new OverlaidFragment(
                        TableContext.isolated(store), allocator, rows, arguments.integer("dimensions"));
                List<List<DataFile>> cases = List.of(
                        List.of(), fragment.overlays(FEW_CELLS), fragment.overlays(rows / arguments.integer("one-in")));
                List<List<String>> projections = new ArrayList<>(List.of(fragment.columns()));
                fragment.columns().forEach(name -> projections.add(List.of(name)));
                // The first pass warms the compiler up.
                projections.forEach(columns -> medianSeconds(fragment, columns, cases, arguments.decimal("seconds")));
                for (List<String> columns : projections) {
                    double[] seconds = medianSeconds(fragment, columns, cases, arguments.decimal("seconds"));
                    report.row(
                            Stats.count(rows),
                            String.join(", ", columns),
                            Stats.seconds(seconds[0]),
                            String.format(Locale.ROOT, "%.2f×", seconds[1] / seconds[0]),
                            String.format(Locale.ROOT, "%.2f×", seconds[2] / seconds[0]));
                }
            }
        }
        System.out.println(report);
        System.out.println(String.join(" ", arguments.toCommandLine()) + "; " + Stats.machine());
    }

    private static double[] medianSeconds(
            OverlaidFragment fragment, List<String> columns, List<List<DataFile>> cases, double duration) {
        List<ScanTask> tasks =
                cases.stream().map(overlays -> fragment.task(columns, overlays)).toList();
        List<List<Long>> nanos =
                tasks.stream().<List<Long>>map(task -> new ArrayList<>()).toList();
        long begun = System.nanoTime();
        do {
            for (int i = 0; i < tasks.size(); i++) {
                long start = THREADS.getCurrentThreadCpuTime();
                fragment.scan(tasks.get(i));
                nanos.get(i).add(THREADS.getCurrentThreadCpuTime() - start);
            }
        } while (System.nanoTime() - begun < duration * 1e9);
        return nanos.stream().mapToDouble(times -> Stats.median(times) / 1e9).toArray();
    }
}
