package io.flinklance.internal.table.log;

import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.Pending;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;

/**
 * The probes of a binary search. On a remote store those of the next two steps are made beside the current one, whichever way
 * the search will turn. The search sees the same probes and failures as without.
 */
public final class Bisection<T> implements AutoCloseable {
    private static final int LEVELS = 3;

    /** This many probes may be under way. */
    static final int MAX_PROBES = (1 << LEVELS) - 1;

    private final Overlap overlap;
    private final LongFunction<T> probe;
    private final Map<Long, Pending<T>> started = new HashMap<>();

    public Bisection(Overlap overlap, LongFunction<T> probe) {
        this.overlap = overlap;
        this.probe = probe;
    }

    public static long middle(long low, long highExclusive) {
        return (low + highExclusive) >>> 1;
    }

    /** Probes the {@link #middle} of a range. The search goes on either below that, or above it. */
    public T probeMiddle(long low, long highExclusive) {
        long middle = middle(low, highExclusive);
        if (!started.containsKey(middle)) {
            close();
            start(low, highExclusive, overlap.isParallel() ? LEVELS : 1);
        }
        return Objects.requireNonNull(started.remove(middle)).get();
    }

    private void start(long low, long high, int levels) {
        if (low < high && levels > 0) {
            long middle = middle(low, high);
            started.put(middle, overlap.start(() -> probe.apply(middle)));
            start(low, middle, levels - 1);
            start(middle + 1, high, levels - 1);
        }
    }

    @Override
    public void close() {
        started.values().forEach(Pending::close);
        started.clear();
    }
}
