package io.flinklance.internal.connector.model;

import java.util.Arrays;

/**
 * What each row of a batch is aimed at, as 128 bits per row: a key's digest, or a row address and the version in which
 * it was read.
 */
public final class RowTargets {
    private long[] words = new long[64];
    private int size;

    public static long hash(long high, long low) {
        return mix(mix(high) + low);
    }

    private static long mix(long value) {
        long mixed = (value ^ (value >>> 32)) * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ (mixed >>> 29)) * 0xBF58476D1CE4E5B9L;
        return mixed ^ (mixed >>> 32);
    }

    public void add(long high, long low) {
        if (2 * size == words.length) {
            words = Arrays.copyOf(words, 2 * words.length);
        }
        words[2 * size] = high;
        words[2 * size + 1] = low;
        size++;
    }

    public long high(int row) {
        return words[2 * row];
    }

    public long low(int row) {
        return words[2 * row + 1];
    }

    public int size() {
        return size;
    }

    /** Returns for each row the nearest earlier one with the same target, or -1. */
    public int[] earlierRows() {
        int mask = Integer.highestOneBit(Math.max(1, size)) * 4 - 1;
        int[] seenRowPlusOne = new int[mask + 1];
        int[] earlier = new int[size];
        for (int row = 0; row < size; row++) {
            int slot = (int) hash(high(row), low(row)) & mask;
            while (seenRowPlusOne[slot] != 0 && !same(seenRowPlusOne[slot] - 1, row)) {
                slot = (slot + 1) & mask;
            }
            earlier[row] = seenRowPlusOne[slot] - 1;
            seenRowPlusOne[slot] = row + 1;
        }
        return earlier;
    }

    private boolean same(int row, int other) {
        return high(row) == high(other) && low(row) == low(other);
    }
}
