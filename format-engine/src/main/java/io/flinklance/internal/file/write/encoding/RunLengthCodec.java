package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Writes runs of equal values, as one buffer of values and one of byte-sized lengths. */
public record RunLengthCodec(FixedValues values, ByteBuilder lengths) implements ChunkCodec {
    static final int MAX_RUN = 255;

    /** Counts runs in integers of 8 to 64 bits, and may stop early once past {@code limit}. */
    public static int countRuns(byte[] data, int count, int width, int limit) {
        int laneBits = width * Byte.SIZE;
        long high = BitPacker.laneOnes(laneBits) << (laneBits - 1);
        int compared = (count - 1) * width;
        int runs = 1;
        for (int at = 0; at < compared && runs <= limit; at += Long.BYTES) {
            long changed = LittleEndian.getLong(data, at) ^ LittleEndian.getLong(data, at + width);
            if (compared - at < Long.BYTES) {
                changed &= BitPacker.lowBits((compared - at) * Byte.SIZE);
            }
            runs += Long.bitCount((((changed & ~high) + ~high) | changed) & high);
        }
        return runs;
    }

    public static long estimatedBytes(int runs, int count, int width) {
        return (long) (runs + count / MAX_RUN) * (width + 1);
    }

    @Override
    public Encoding description() {
        return Descriptions.runLength(values.shape().itemBits());
    }

    @Override
    public int preferredCount(int from) {
        return MAX_VALUES;
    }

    @Override
    public int bufferCount() {
        return 2;
    }

    @Override
    public void write(int from, int count, int buffer, ByteBuilder out) {
        if (buffer == 0) {
            lengths.clear();
            writeRuns(values.data().array(), values.width(), from, count, values.width(), out, lengths);
        } else {
            out.put(lengths.array(), 0, lengths.size());
        }
    }

    /** Writes each run's value, widened to {@code outWidth} bytes, and its length. */
    public static void writeRuns(
            byte[] data, int width, int from, int count, int outWidth, ByteBuilder out, ByteBuilder lengths) {
        long mask = BitPacker.lowBits(width * Byte.SIZE);
        int end = from + count;
        for (int start = from; start < end; ) {
            long value = LittleEndian.getLong(data, start * width) & mask;
            int limit = Math.min(end, start + MAX_RUN);
            int next = start + 1;
            while (next < limit && (LittleEndian.getLong(data, next * width) & mask) == value) {
                next++;
            }
            out.putUnsigned(value, outWidth);
            lengths.putByte(next - start);
            start = next;
        }
    }
}
