package io.flinklance.benchmarks.support;

import java.util.Collections;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.function.Predicate;

/**
 * What a figure should be.
 *
 * @param isMet takes the figure's value at each size of table, the smallest first
 */
public record Target(String text, Predicate<List<Double>> isMet) {
    public static final Target NONE = new Target("", values -> true);
    public static final Target AT_MOST_TWICE =
            new Target("at most 2x", values -> Collections.max(values) <= 2 * values.get(0));

    public static Target atMost(double limit, DoubleFunction<String> format) {
        return new Target("at most " + format.apply(limit), values -> Collections.max(values) <= limit);
    }

    public static Target atLeast(double limit, DoubleFunction<String> format) {
        return new Target("at least " + format.apply(limit), values -> Collections.min(values) >= limit);
    }
}
