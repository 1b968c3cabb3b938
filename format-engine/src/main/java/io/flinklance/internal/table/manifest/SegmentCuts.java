package io.flinklance.internal.table.manifest;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * Chooses where to cut a sequence of row ids into segments, so that they take few bytes together.
 *
 * <p>It passes once over the runs of consecutive ids. For each form of segment it keeps the cheapest encoding so far
 * that ends in that form. At each run, that segment either goes on, or starts anew after the cheapest encoding of all.
 */
final class SegmentCuts {
    private static final double IMPOSSIBLE = Double.POSITIVE_INFINITY;

    /** Each has the bytes of its tags and lengths, and the number of ids in its header. */
    private enum SegmentForm {
        RANGE(4, 2),
        BITMAP(7, 2),
        HOLES(11, 3),
        ARRAY(10, 1);

        private final int framing;
        private final int bounds;

        SegmentForm(int framing, int bounds) {
            this.framing = framing;
            this.bounds = bounds;
        }
    }

    /** An encoding of the ids so far, whose last segment is still open. */
    private static final class OpenSegment {
        private final SegmentForm form;
        private final int width;
        private double bytes = IMPOSSIBLE;
        private int start;
        private long min;
        private long max;

        OpenSegment(SegmentForm form, int width) {
            this.form = form;
            this.width = width;
        }

        void add(int position, long first, long last, boolean mayHaveHoles, double cheapestBefore) {
            double values = form == SegmentForm.ARRAY ? (double) width * (last - first + 1) : 0;
            double extended = form == SegmentForm.ARRAY || mayHaveHoles ? bytes + extension(first, last) : IMPOSSIBLE;
            int boundBytes = 1 + (Long.SIZE - Long.numberOfLeadingZeros(last) + 6) / 7;
            double restarted = cheapestBefore
                    + form.framing
                    + form.bounds * boundBytes
                    + (form == SegmentForm.BITMAP ? (last - first + 1) / 8.0 : 0);
            if (extended <= restarted) {
                min = Math.min(min, first);
                max = Math.max(max, last);
            } else {
                start = position;
                min = first;
                max = last;
            }
            bytes = Math.min(extended, restarted) + values;
        }

        /** Returns the bytes that a further run costs, apart from the values of an array. */
        private double extension(long first, long last) {
            return switch (form) {
                case RANGE -> IMPOSSIBLE;
                case BITMAP -> ((double) last - max) / 8;
                case HOLES -> widthOf(first - min) <= width ? width * ((double) first - max - 1) : IMPOSSIBLE;
                case ARRAY -> widthOf(Math.max(max, last) - Math.min(min, first)) <= width ? 0 : IMPOSSIBLE;
            };
        }
    }

    private SegmentCuts() {}

    /**
     * Returns the positions that a sorted form cannot reach from the one before: where the ids do not rise, and where
     * they step over an id that the fragment has earlier. Lance 7 takes a segment's holes out of the whole fragment's
     * ids, and its indices then miss those rows. It turns a sorted array into holes too, once that has a deleted row.
     */
    static BitSet breaksInOrder(long[] ids) {
        long[] sorted = ids.clone();
        Arrays.sort(sorted);
        BitSet breaks = new BitSet();
        RoaringBitmap earlierRanks = new RoaringBitmap();
        int previous = -1;
        for (int i = 0; i < ids.length; i++) {
            boolean follows = previous + 1 < sorted.length && sorted[previous + 1] == ids[i];
            int rank = follows ? previous + 1 : Arrays.binarySearch(sorted, ids[i]);
            if (i > 0 && (ids[i] <= ids[i - 1] || (!follows && earlierRanks.intersects(previous + 1L, rank)))) {
                breaks.set(i);
            }
            earlierRanks.add(rank);
            previous = rank;
        }
        return breaks;
    }

    /** Returns the position at which each segment ends. */
    static int[] of(long[] ids, BitSet breaksInOrder) {
        List<OpenSegment> open = List.of(
                new OpenSegment(SegmentForm.RANGE, 0),
                new OpenSegment(SegmentForm.BITMAP, 0),
                new OpenSegment(SegmentForm.HOLES, Short.BYTES),
                new OpenSegment(SegmentForm.HOLES, Integer.BYTES),
                new OpenSegment(SegmentForm.ARRAY, Short.BYTES),
                new OpenSegment(SegmentForm.ARRAY, Integer.BYTES),
                new OpenSegment(SegmentForm.ARRAY, Long.BYTES));
        int[] startByEnd = new int[ids.length + 1];
        double cheapest = 0;
        for (int from = 0; from < ids.length; ) {
            int to = from + 1;
            while (to < ids.length && ids[to] == ids[to - 1] + 1) {
                to++;
            }
            double before = cheapest;
            cheapest = IMPOSSIBLE;
            for (OpenSegment segment : open) {
                segment.add(from, ids[from], ids[to - 1], !breaksInOrder.get(from), before);
                if (segment.bytes < cheapest) {
                    cheapest = segment.bytes;
                    startByEnd[to] = segment.start;
                }
            }
            from = to;
        }
        return IntStream.iterate(ids.length, end -> end > 0, end -> startByEnd[end])
                .sorted()
                .toArray();
    }

    /** Returns the bytes of each value in an array whose values lie this far apart. */
    static int widthOf(long spread) {
        return spread >>> Short.SIZE == 0 ? Short.BYTES : spread >>> Integer.SIZE == 0 ? Integer.BYTES : Long.BYTES;
    }
}
