package io.flinklance.internal.table.log;

import io.flinklance.internal.store.Ahead;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Selects versions by commit time with a binary search, or by a scan once it sees disorder. */
public final class TimeSearch {
    private final History history;
    private final List<ManifestLocation> versions;
    private final Function<ManifestLocation, Instant> timeOf;
    private final NavigableMap<Integer, Instant> seen = new TreeMap<>();
    private boolean disordered;

    /** @param timeOf is called from several threads */
    public TimeSearch(History history, List<ManifestLocation> rising, Function<ManifestLocation, Instant> timeOf) {
        this.history = history;
        this.versions = rising;
        this.timeOf = timeOf;
    }

    /** The versions stamped in [from, to), rising. A null bound is open. */
    public List<ManifestLocation> within(@Nullable Instant fromInclusive, @Nullable Instant toExclusive) {
        int start = fromInclusive == null ? 0 : firstAtOrAfter(fromInclusive, 0);
        int end = toExclusive == null ? versions.size() : firstAtOrAfter(toExclusive, start);
        if (!disordered) {
            return versions.subList(start, end);
        }
        List<Integer> unseen = IntStream.range(0, versions.size())
                .filter(i -> !seen.containsKey(i))
                .boxed()
                .toList();
        try (Ahead<Instant> times =
                history.ahead(unseen.stream().map(versions::get).toList(), timeOf)) {
            unseen.forEach(i -> seen.put(i, times.next()));
        }
        return seen.entrySet().stream()
                .filter(time -> fromInclusive == null || !time.getValue().isBefore(fromInclusive))
                .filter(time -> toExclusive == null || time.getValue().isBefore(toExclusive))
                .map(time -> versions.get(time.getKey()))
                .toList();
    }

    private int firstAtOrAfter(Instant bound, int from) {
        int low = from;
        int high = versions.size();
        for (Map.Entry<Integer, Instant> probe : seen.tailMap(from).entrySet()) {
            if (probe.getValue().isBefore(bound)) {
                low = probe.getKey() + 1;
            } else {
                high = probe.getKey();
                break;
            }
        }
        long largest = versions.subList(low, high).stream()
                .mapToLong(ManifestLocation::size)
                .max()
                .orElse(0);
        try (Bisection<Instant> probes =
                history.bisection(largest, position -> timeOf.apply(versions.get((int) position)))) {
            while (low < high && !disordered) {
                int middle = (int) Bisection.middle(low, high);
                Instant time = probes.probeMiddle(low, high);
                note(middle, time);
                if (time.isBefore(bound)) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
        }
        return low;
    }

    private void note(int position, Instant time) {
        Map.Entry<Integer, Instant> before = seen.lowerEntry(position);
        Map.Entry<Integer, Instant> after = seen.higherEntry(position);
        disordered |= (before != null && before.getValue().isAfter(time))
                || (after != null && after.getValue().isBefore(time));
        seen.put(position, time);
    }
}
