package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.io.ByteBuilder;

/**
 * Packs blocks of 1,024 unsigned integers in the FastLanes layout. That layout treats 1,024 bits as
 * one register of equal lanes, so 64-bit arithmetic with masks serves every integer width.
 */
public final class BitPacker {
    public static final int BLOCK = 1024;
    private static final int REGISTER_BYTES = 128;
    private static final int[] ROW_GROUP_ORDER = {0, 4, 2, 6, 1, 5, 3, 7};

    private BitPacker() {}

    /** Returns a word with the lowest bit of each lane set. */
    static long laneOnes(int laneBits) {
        return Long.divideUnsigned(-1L, lowBits(laneBits));
    }

    static long lowBits(int count) {
        return count == Long.SIZE ? -1L : (1L << count) - 1;
    }

    public static int packedBytes(int packedBits) {
        return packedBits * REGISTER_BYTES;
    }

    /** Returns the bits needed by the largest of the integers in a range of bytes. */
    static int requiredBits(byte[] source, int from, int length, int laneBits) {
        long union = 0;
        int words = length / Long.BYTES;
        for (int i = 0; i < words; i++) {
            union |= LittleEndian.getLong(source, from + i * Long.BYTES);
        }
        union |= LittleEndian.getLong(source, from + words * Long.BYTES) & lowBits(length % Long.BYTES * Byte.SIZE);
        for (int half = Integer.SIZE; half >= laneBits; half /= 2) {
            union |= union >>> half;
        }
        return Long.SIZE - Long.numberOfLeadingZeros(union & lowBits(laneBits));
    }

    /** Packs one whole block whose integers all fit in {@code packedBits}. */
    public static void pack(byte[] source, int from, int laneBits, int packedBits, ByteBuilder out) {
        if (packedBits == 0) {
            return;
        }
        int start = out.size();
        out.repeat(0, packedBytes(packedBits));
        byte[] target = out.array();
        long ones = laneOnes(laneBits);
        for (int row = 0; row < laneBits; row++) {
            int input = from + (ROW_GROUP_ORDER[row / 8] * 16 + row % 8 * 128) * (laneBits / Byte.SIZE);
            int output = start + row * packedBits / laneBits * REGISTER_BYTES;
            int shift = row * packedBits % laneBits;
            int room = laneBits - shift;
            long fitting = ones * lowBits(room);
            for (int i = 0; i < REGISTER_BYTES; i += Long.BYTES) {
                long lanes = (LittleEndian.getLong(source, input + i) & fitting) << shift;
                LittleEndian.setLong(target, output + i, LittleEndian.getLong(target, output + i) | lanes);
            }
            if (packedBits > room) {
                for (int i = 0; i < REGISTER_BYTES; i += Long.BYTES) {
                    long spilled = (LittleEndian.getLong(source, input + i) & ~fitting) >>> room;
                    LittleEndian.setLong(target, output + REGISTER_BYTES + i, spilled);
                }
            }
        }
    }
}
