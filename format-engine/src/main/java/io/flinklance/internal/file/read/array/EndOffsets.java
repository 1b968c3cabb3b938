package io.flinklance.internal.file.read.array;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import java.util.Arrays;

/** Reads the offsets at which the strings or lists of a page end. A null's end has the null shift added. */
record EndOffsets(ByteSource stored, long nullShift, Scratch scratch) {
    /**
     * @param first where the first row starts
     * @param starts the start of each row and the end of the last, counted from {@code first}
     * @param validity a clear bit for each null
     */
    record RowBounds(long first, int[] starts, Slice validity) {}

    EndOffsets {
        check(nullShift > 0, "its marker for nulls is missing");
    }

    /** The result is overwritten by the next call. */
    RowBounds read(long firstRow, int count) {
        int before = firstRow == 0 ? 0 : 1;
        Slice ends =
                stored.slice(Math.multiplyExact(firstRow - before, Long.BYTES), ((long) count + before) * Long.BYTES);
        long first = before == 0 ? 0 : ends.number(0, Long.BYTES) % nullShift;
        int[] starts = scratch.ints(count + 1L);
        byte[] validity = scratch.bytes(count / 8 + 1);
        Arrays.fill(validity, (byte) -1);
        int at = ends.offset() + before * Long.BYTES;
        long previous = first;
        for (int i = 0; i < count; i++) {
            long end = LittleEndian.getLong(ends.array(), at + i * Long.BYTES);
            if (end >= nullShift) {
                end -= nullShift;
                validity[i >>> 3] = (byte) (validity[i >>> 3] & ~(1 << (i & 7)));
            }
            check(end >= previous, "its offsets are out of order");
            starts[i + 1] = (int) (end - first);
            previous = end;
        }
        check(
                first >= 0 && previous < nullShift && previous - first <= Integer.MAX_VALUE,
                "its offsets are out of range");
        return new RowBounds(first, starts, Slice.of(validity));
    }
}
