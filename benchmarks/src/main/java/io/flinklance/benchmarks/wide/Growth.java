package io.flinklance.benchmarks.wide;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.benchmarks.support.ChildJvm;
import io.flinklance.benchmarks.support.SizeTable;
import io.flinklance.benchmarks.support.Stats;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Measures grouped tables of several sizes against their targets. Each {@link Variant} gets a process, whose one heap
 * holds the writers and the readers of all sizes. The tables take turns, so that drift hits all alike.
 */
public final class Growth {
    private static final int WARM_UP_APPENDS = 500;

    private Growth() {}

    static void print(Arguments arguments) {
        Map<Figure, List<Double>> figures = new EnumMap<>(Figure.class);
        for (String variant : arguments.list("variants")) {
            List<String> args = new ArrayList<>(List.of(variant));
            args.addAll(arguments.toCommandLine());
            ChildJvm.run(Growth.class, List.of("-Xmx" + arguments.text("heap")), args)
                    .forEach((name, values) -> figures.put(Figure.valueOf(name), values));
        }
        SizeTable table = new SizeTable(arguments.integers("sizes"));
        figures.forEach((figure, values) -> figure.addTo(table, values));
        System.out.printf(
                "Grouped, %s columns, fragments of %s rows, %s appends, %s heap, fsync off; %s.%n%n%s%n",
                arguments.text("columns"),
                arguments.text("rows-per-fragment"),
                arguments.text("appends"),
                arguments.text("heap"),
                Stats.machine(),
                table);
    }

    public static void main(String[] args) throws InterruptedException {
        Variant variant = Variant.valueOf(args[0].toUpperCase(Locale.ROOT).replace('-', '_'));
        Arguments arguments = WideBenchmark.arguments(Arrays.copyOfRange(args, 1, args.length));
        List<SizedTable> tables = new ArrayList<>();
        try {
            for (int fragments : arguments.integers("sizes")) {
                System.err.println(args[0] + ": creating " + fragments + " fragments");
                tables.add(new SizedTable(arguments, variant, fragments));
            }
            System.err.println(args[0] + ": appending");
            appendInTurn(tables, WARM_UP_APPENDS);
            appendInTurn(tables, arguments.integer("appends"));
            for (SizedTable table : tables) {
                if (variant == Variant.PLAIN) {
                    measureTheRest(table, arguments);
                }
                table.figures().forEach((figure, value) -> ChildJvm.report(figure.name(), value));
            }
        } finally {
            tables.forEach(SizedTable::close);
        }
    }

    private static void appendInTurn(List<SizedTable> tables, int appends) {
        List<SizedTable.Totals> totals =
                tables.stream().map(table -> new SizedTable.Totals()).toList();
        for (int turn = 0; turn < appends * tables.size(); turn++) {
            tables.get(turn % tables.size()).append(totals.get(turn % tables.size()));
        }
        for (int i = 0; i < tables.size(); i++) {
            tables.get(i).note(totals.get(i));
        }
    }

    private static void measureTheRest(SizedTable table, Arguments arguments) throws InterruptedException {
        System.err.println("plain: planning a scan");
        table.planFullScan();
        System.err.println("plain: adding columns");
        table.addNullColumn();
        if (arguments.isOn("column-with-values")) {
            table.addComputedColumn();
        }
        System.err.println("plain: filling");
        table.fill();
        if (arguments.isOn("expire")) {
            System.err.println("plain: expiring");
            table.expire();
        }
        if (arguments.isOn("verify")) {
            System.err.println("plain: verifying");
            table.verify();
        }
    }
}
