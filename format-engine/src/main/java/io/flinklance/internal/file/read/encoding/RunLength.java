package io.flinklance.internal.file.read.encoding;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;

/** Decodes values and their repeat counts, from two buffers or from one that starts with the values' size. */
record RunLength(int valueBytes, int lengthBytes, boolean oneBuffer, Scratch scratch) implements ChunkDecoder {

    @Override
    public Values decode(Slice[] buffers, int count) {
        if (!oneBuffer) {
            return expand(buffers[0], buffers[1], count);
        }
        Slice values = buffers[0].slice(Long.BYTES, buffers[0].number(0, Long.BYTES));
        return expand(values, buffers[0].from((long) Long.BYTES + values.length()), count);
    }

    private Values expand(Slice values, Slice lengths, int count) {
        int runs = values.length() / valueBytes;
        check(lengths.length() == (long) runs * lengthBytes, "runs and their lengths differ in number");
        long total = 0;
        for (int run = 0; run < runs; run++) {
            total += length(lengths, run);
        }
        check(total >= count, "runs hold too few values");

        // Runs are written eight bytes at a time, and each overwrites what the one before it spilled.
        byte[] words = scratch.bytes((long) count * valueBytes + Long.BYTES);
        int end = count * valueBytes;
        long lanes = FastLanes.lowestBitOfLanes(valueBytes);
        int at = 0;
        for (int run = 0; at < end; run++) {
            long pattern = LittleEndian.get(values.array(), values.offset() + run * valueBytes, valueBytes) * lanes;
            int runEnd = (int) Math.min(end, at + length(lengths, run) * valueBytes);
            for (int i = at; i < runEnd; i += Long.BYTES) {
                LittleEndian.setLong(words, i, pattern);
            }
            at = runEnd;
        }
        return new Values.Fixed(valueBytes * 8L, new Slice(words, 0, end));
    }

    private long length(Slice lengths, int run) {
        return LittleEndian.get(lengths.array(), lengths.offset() + run * lengthBytes, lengthBytes) & 0xFFFFFFFFL;
    }
}
