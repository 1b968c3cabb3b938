package io.flinklance.internal.file.read.encoding;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Slice;
import java.util.Arrays;

/**
 * Unpacks blocks of 1,024 numbers in FastLanes order. The block is a stack of 128-byte rows, and the same bits of every
 * lane in a row belong to neighbouring numbers. So one 64-bit operation serves up to eight lanes, at any width.
 */
public final class FastLanes {
    public static final int BLOCK_VALUES = 1024;

    private static final int ROW_BYTES = 128;
    private static final int[] GROUP_ORDER = {0, 4, 2, 6, 1, 5, 3, 7};

    private FastLanes() {}

    public static int packedBytes(long packedBits, int wordBytes) {
        return Damage.atMost(packedBits, wordBytes * 8, "a packed width") * ROW_BYTES;
    }

    /** Writes 1,024 words. The length of the packed block gives its width. */
    public static void unpack(Slice packed, int wordBytes, byte[] target, int targetOffset) {
        int width = packed.length() / ROW_BYTES;
        if (width == 0) {
            Arrays.fill(target, targetOffset, targetOffset + BLOCK_VALUES * wordBytes, (byte) 0);
            return;
        }
        int wordBits = wordBytes * 8;
        long lowestBitOfLanes = lowestBitOfLanes(wordBytes);
        for (int row = 0; row < wordBits; row++) {
            int firstBit = row * width;
            int from = packed.offset() + (firstBit >>> Integer.numberOfTrailingZeros(wordBits)) * ROW_BYTES;
            int shift = firstBit & (wordBits - 1);
            int lowBits = Math.min(width, wordBits - shift);
            long lowMask = (-1L >>> -lowBits) * lowestBitOfLanes;
            int to = targetOffset + (GROUP_ORDER[row >>> 3] * 16 + (row & 7) * 128) * wordBytes;
            if (lowBits == width) {
                copyBits(packed.array(), from, shift, lowMask, target, to);
            } else {
                long highMask = (-1L >>> (lowBits - width)) * lowestBitOfLanes;
                joinBits(packed.array(), from, shift, lowMask, highMask, lowBits, target, to);
            }
        }
    }

    /** Multiplying a word by this repeats it across 64 bits. */
    static long lowestBitOfLanes(int wordBytes) {
        return switch (wordBytes) {
            case 1 -> 0x0101010101010101L;
            case 2 -> 0x0001000100010001L;
            case 4 -> 0x0000000100000001L;
            default -> 1;
        };
    }

    private static void copyBits(byte[] source, int from, int shift, long mask, byte[] target, int to) {
        for (int i = 0; i < ROW_BYTES; i += Long.BYTES) {
            LittleEndian.setLong(target, to + i, (LittleEndian.getLong(source, from + i) >>> shift) & mask);
        }
    }

    private static void joinBits(
            byte[] source, int from, int shift, long lowMask, long highMask, int lowBits, byte[] target, int to) {
        for (int i = 0; i < ROW_BYTES; i += Long.BYTES) {
            long low = (LittleEndian.getLong(source, from + i) >>> shift) & lowMask;
            long high = LittleEndian.getLong(source, from + ROW_BYTES + i) & highMask;
            LittleEndian.setLong(target, to + i, low | (high << lowBits));
        }
    }
}
