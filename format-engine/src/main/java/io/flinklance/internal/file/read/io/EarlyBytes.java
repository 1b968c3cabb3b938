package io.flinklance.internal.file.read.io;

import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.Pending;
import io.flinklance.internal.store.RandomAccessObject;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The ranges of a remote file that are announced, and fetched before the decoder needs them. They are requested in the order
 * in which they are due and in rounds, so that the neighbours of one round share a request.
 */
final class EarlyBytes implements AutoCloseable {
    /** A round begins once one part in this many of the budget is free, and may spend as much again on gaps. */
    private static final int ROUND_DIVISOR = 4;

    private static final class Range {
        final long start;
        final long end;
        final double due;

        @Nullable
        Fetch fetch;

        Range(long start, long end, double due) {
            this.start = start;
            this.end = end;
            this.due = due;
        }

        long length() {
            return end - start;
        }
    }

    /** One request, which lasts as long as a range needs it. */
    private static final class Fetch {
        final long start;
        final Pending<Slice> bytes;
        int ranges;

        Fetch(long start, Pending<Slice> bytes) {
            this.start = start;
            this.bytes = bytes;
        }
    }

    private final RandomAccessObject object;
    private final Overlap overlap;
    private final ReadSizes sizes;

    /** These do not overlap. */
    private final NavigableMap<Long, Range> ranges = new TreeMap<>();

    private final NavigableSet<Range> unrequested = new TreeSet<>(
            Comparator.comparingDouble((Range range) -> range.due).thenComparingLong(range -> range.start));
    private long requestedBytes;

    EarlyBytes(RandomAccessObject object, Overlap overlap, ReadSizes sizes) {
        this.object = object;
        this.overlap = overlap;
        this.sizes = sizes;
    }

    /** Notes the parts of a range that are not noted yet. Those with a lower {@code due} are requested first. */
    void announce(long start, long end, double due) {
        for (long at = start; at < end; ) {
            Range range = covering(at);
            if (range == null) {
                range = new Range(at, startAfter(at, end), due);
                ranges.put(at, range);
                unrequested.add(range);
            }
            at = range.end;
        }
    }

    /** Starts a round if enough of the budget is free. */
    void requestAhead(long budget) {
        if (!unrequested.isEmpty() && requestedBytes <= budget - budget / ROUND_DIVISOR) {
            request(new ArrayList<>(), budget);
        }
    }

    private void request(List<Range> round, long budget) {
        round.forEach(range -> requestedBytes += range.length());
        while (!unrequested.isEmpty() && unrequested.first().length() <= budget - requestedBytes) {
            Range next = unrequested.first();
            unrequested.remove(next);
            requestedBytes += next.length();
            round.add(next);
        }
        round.sort(Comparator.comparingLong(range -> range.start));
        long gapBytes = budget / ROUND_DIVISOR;
        List<List<Range>> requests = new ArrayList<>();
        int first = 0;
        for (int i = 1; i <= round.size(); i++) {
            long gap = i < round.size() ? round.get(i).start - round.get(i - 1).end : Long.MAX_VALUE;
            if (gap > Math.min(sizes.gap(), gapBytes)
                    || round.get(i).end - round.get(first).start > sizes.request()
                    || ranges.higherEntry(round.get(i - 1).start).getValue() != round.get(i)) {
                requests.add(round.subList(first, i));
                first = i;
            } else {
                gapBytes -= gap;
            }
        }
        requests.sort(Comparator.comparingDouble(neighbours -> neighbours.get(0).due));
        requests.forEach(this::start);
    }

    private void start(List<Range> neighbours) {
        long start = neighbours.get(0).start;
        long length = neighbours.get(neighbours.size() - 1).end - start;
        Fetch fetch = new Fetch(start, overlap.start(() -> {
            byte[] bytes = new byte[Damage.atMost(length, Scratch.MAX_BYTES, "a buffer's size")];
            object.read(start, ByteBuffer.wrap(bytes));
            return Slice.of(bytes);
        }));
        fetch.ranges = neighbours.size();
        neighbours.forEach(range -> range.fetch = fetch);
    }

    /** Takes a range, announced or not. */
    Slice slice(long start, int length, long budget) {
        announce(start, start + length, 0);
        Range range = Objects.requireNonNull(covering(start));
        if (range.end >= start + length) {
            return take(range, start, start + length, budget);
        }
        byte[] bytes = new byte[length];
        copyTo(start, ByteBuffer.wrap(bytes), budget);
        return Slice.of(bytes);
    }

    /** Reads what was not announced straight into the target. */
    void copyTo(long start, ByteBuffer target, long budget) {
        long end = start + target.remaining();
        while (target.hasRemaining()) {
            long at = end - target.remaining();
            Range range = covering(at);
            if (range == null) {
                int count = (int) (startAfter(at, end) - at);
                object.read(at, target.slice(target.position(), count));
                target.position(target.position() + count);
            } else {
                Slice bytes = take(range, at, Math.min(end, range.end), budget);
                target.put(bytes.array(), bytes.offset(), bytes.length());
            }
        }
    }

    /** A range is held until its last byte is taken, or its request has failed. */
    private Slice take(Range range, long from, long to, long budget) {
        if (unrequested.remove(range)) {
            request(new ArrayList<>(List.of(range)), budget);
        }
        requestAhead(budget);
        Fetch fetch = Objects.requireNonNull(range.fetch);
        boolean needed = false;
        try {
            Slice bytes = fetch.bytes.get().slice(from - fetch.start, to - from);
            needed = to < range.end;
            return bytes;
        } finally {
            if (!needed) {
                drop(range);
            }
        }
    }

    /** Drops the ranges that lie within these bounds. */
    void forget(long start, long end) {
        if (start < end) {
            List.copyOf(ranges.subMap(start, end).values()).stream()
                    .filter(range -> range.end <= end)
                    .forEach(this::drop);
        }
    }

    private void drop(Range range) {
        ranges.remove(range.start);
        Fetch fetch = range.fetch;
        if (fetch == null) {
            unrequested.remove(range);
        } else {
            requestedBytes -= range.length();
            if (--fetch.ranges == 0) {
                fetch.bytes.close();
            }
        }
    }

    private @Nullable Range covering(long position) {
        Map.Entry<Long, Range> before = ranges.floorEntry(position);
        return before != null && position < before.getValue().end ? before.getValue() : null;
    }

    private long startAfter(long position, long atMost) {
        Long next = ranges.higherKey(position);
        return next == null ? atMost : Math.min(next, atMost);
    }

    /** The last ranges go first, since their requests are the least likely to have begun. */
    @Override
    public void close() {
        List.copyOf(ranges.descendingMap().values()).forEach(this::drop);
    }
}
