package io.flinklance.internal.file.read.encoding;

import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;

/** Decodes packed blocks, each behind a word that holds its width. */
record InlineBitpacking(int wordBytes, Scratch scratch) implements ChunkDecoder {

    @Override
    public Values decode(Slice[] buffers, int count) {
        Slice packed = buffers[0];
        long at = 0;
        for (long done = 0; done < count; done += FastLanes.BLOCK_VALUES) {
            Slice block = packed.slice(at + wordBytes, FastLanes.packedBytes(packed.number(at, wordBytes), wordBytes));
            byte[] words = scratch.bytes((done + FastLanes.BLOCK_VALUES) * wordBytes);
            FastLanes.unpack(block, wordBytes, words, (int) done * wordBytes);
            at += wordBytes + block.length();
        }
        return new Values.Fixed(wordBytes * 8L, new Slice(scratch.bytes(0), 0, count * wordBytes));
    }
}
