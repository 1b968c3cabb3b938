package io.flinklance.benchmarks.support;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;

/** Shows figures at several numbers of fragments, beside their targets. */
public final class SizeTable {
    private final int sizes;
    private final MarkdownTable table;

    public SizeTable(List<Integer> fragments) {
        List<String> headings = new ArrayList<>(List.of(""));
        fragments.forEach(count -> headings.add(String.format(Locale.ROOT, "%,d fragments", count)));
        headings.addAll(List.of("Last to first", "Target"));
        this.sizes = fragments.size();
        this.table = new MarkdownTable(headings);
    }

    /** Takes the values at the first sizes, or at all. */
    public SizeTable row(String label, List<Double> values, DoubleFunction<String> format, Target target) {
        List<String> cells = new ArrayList<>(List.of(label));
        for (int size = 0; size < sizes; size++) {
            cells.add(size < values.size() ? format.apply(values.get(size)) : "");
        }
        cells.add(
                values.size() > 1 && values.get(0) > 0
                        ? Stats.ratio(values.get(values.size() - 1) / values.get(0))
                        : "");
        cells.add(target.text() + (target.isMet().test(values) ? "" : " (missed)"));
        table.row(cells.toArray());
        return this;
    }

    @Override
    public String toString() {
        return table.toString();
    }
}
