package io.flinklance.internal.file.read.encoding;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;

/** Decodes values whose first bytes are stored together, then their second bytes, and so on. */
record ByteStreamSplit(int width, Scratch scratch) implements ChunkDecoder {

    @Override
    public Values decode(Slice[] buffers, int count) {
        Slice streams = buffers[0];
        check(streams.length() == (long) count * width, "byte streams have the wrong length");
        byte[] source = streams.array();
        byte[] values = scratch.bytes(streams.length());
        int done = 0;
        if (width >= Integer.BYTES) {
            done = count & ~7;
            for (int stream = 0; stream < width; stream += Integer.BYTES) {
                interleaveFour(source, streams.offset() + stream * count, count, done, values, stream);
            }
        }
        for (int stream = 0; stream < width; stream++) {
            int from = streams.offset() + stream * count;
            for (int i = done; i < count; i++) {
                values[i * width + stream] = source[from + i];
            }
        }
        return new Values.Fixed(width * 8L, new Slice(values, 0, streams.length()));
    }

    /** Transposes eight values of four streams at a time, by swapping bytes and then pairs of bytes. */
    private void interleaveFour(byte[] source, int from, int streamLength, int count, byte[] values, int to) {
        long evenBytes = 0x00FF00FF00FF00FFL;
        for (int i = 0; i < count; i += 8) {
            long a = LittleEndian.getLong(source, from + i);
            long b = LittleEndian.getLong(source, from + streamLength + i);
            long c = LittleEndian.getLong(source, from + 2 * streamLength + i);
            long d = LittleEndian.getLong(source, from + 3 * streamLength + i);
            int at = to + i * width;
            storeAlternate(
                    (a & evenBytes) | ((b & evenBytes) << 8), (c & evenBytes) | ((d & evenBytes) << 8), values, at);
            storeAlternate(
                    ((a >>> 8) & evenBytes) | (b & ~evenBytes),
                    ((c >>> 8) & evenBytes) | (d & ~evenBytes),
                    values,
                    at + width);
        }
    }

    /** Stores four bytes of every second value, given their low and their high pairs. */
    private void storeAlternate(long lowPairs, long highPairs, byte[] values, int at) {
        long evenPairs = 0x0000FFFF0000FFFFL;
        long firstAndThird = (lowPairs & evenPairs) | ((highPairs & evenPairs) << 16);
        long secondAndFourth = ((lowPairs >>> 16) & evenPairs) | (highPairs & ~evenPairs);
        LittleEndian.setInt(values, at, (int) firstAndThird);
        LittleEndian.setInt(values, at + 2 * width, (int) secondAndFourth);
        LittleEndian.setInt(values, at + 4 * width, (int) (firstAndThird >>> 32));
        LittleEndian.setInt(values, at + 6 * width, (int) (secondAndFourth >>> 32));
    }
}
