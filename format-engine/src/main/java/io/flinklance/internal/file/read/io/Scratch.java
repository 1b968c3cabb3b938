package io.flinklance.internal.file.read.io;

import java.util.Arrays;

/** A work array that is reused from call to call. Callers ask only for sizes that the data has been shown to need. */
public final class Scratch {
    static final int MAX_BYTES = Integer.MAX_VALUE - 64;

    private byte[] bytes = Slice.EMPTY.array();
    private int[] ints = {};

    /** Returns an array of at least this many bytes, keeping the earlier contents. */
    public byte[] bytes(long size) {
        if (size > bytes.length || size < 0) {
            bytes = Arrays.copyOf(bytes, grown(bytes.length, size));
        }
        return bytes;
    }

    /** Returns an array of at least this many numbers, keeping the earlier contents. */
    public int[] ints(long size) {
        if (size > ints.length || size < 0) {
            ints = Arrays.copyOf(ints, grown(ints.length, size));
        }
        return ints;
    }

    private static int grown(int current, long needed) {
        return Math.max(
                Damage.atMost(needed, MAX_BYTES, "a decoded size"), (int) Math.min(current * 3L / 2, MAX_BYTES));
    }
}
