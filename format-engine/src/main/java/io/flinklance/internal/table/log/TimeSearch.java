package io.flinklance.internal.table.log;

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
    private final List<ManifestLocation> versions;
    private final Function<ManifestLocation, Instant> timeOf;
    private final NavigableMap<Integer, Instant> seen = new TreeMap<>();
    private boolean disordered;

    public TimeSearch(List<ManifestLocation> rising, Function<ManifestLocation, Instant> timeOf) {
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
        return IntStream.range(0, versions.size())
                .filter(i -> fromInclusive == null || !time(i).isBefore(fromInclusive))
                .filter(i -> toExclusive == null || time(i).isBefore(toExclusive))
                .mapToObj(versions::get)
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
        while (low < high && !disordered) {
            int middle = (low + high) >>> 1;
            if (time(middle).isBefore(bound)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private Instant time(int position) {
        Instant time = seen.get(position);
        if (time == null) {
            time = timeOf.apply(versions.get(position));
            Map.Entry<Integer, Instant> before = seen.lowerEntry(position);
            Map.Entry<Integer, Instant> after = seen.higherEntry(position);
            disordered |= (before != null && before.getValue().isAfter(time))
                    || (after != null && after.getValue().isBefore(time));
            seen.put(position, time);
        }
        return time;
    }
}
