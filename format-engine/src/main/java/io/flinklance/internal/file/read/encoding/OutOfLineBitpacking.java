package io.flinklance.internal.file.read.encoding;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;

/** Decodes packed blocks of one width. A last, partial block is either padded or left unpacked, whichever is smaller. */
record OutOfLineBitpacking(int wordBytes, int blockBytes, Scratch scratch) implements ChunkDecoder {
    /** Blocks of width 0 take no bytes, so nothing else bounds their number. */
    private static final int MAX_ZERO_WIDTH_VALUES = 1 << 24;

    OutOfLineBitpacking(int wordBytes, int packedBits) {
        this(wordBytes, FastLanes.packedBytes(packedBits, wordBytes), new Scratch());
    }

    @Override
    public Values decode(Slice[] buffers, int count) {
        Slice packed = buffers[0];
        int wholeBlocks = count / FastLanes.BLOCK_VALUES;
        int tailBytes = count % FastLanes.BLOCK_VALUES * wordBytes;
        Slice tail = packed.from((long) wholeBlocks * blockBytes);
        check(blockBytes > 0 || count <= MAX_ZERO_WIDTH_VALUES, "too many values are packed into no bits");

        int unpackedBytes = FastLanes.BLOCK_VALUES * wordBytes;
        byte[] words = scratch.bytes((wholeBlocks + 1L) * unpackedBytes);
        for (int block = 0; block < wholeBlocks; block++) {
            FastLanes.unpack(
                    packed.slice((long) block * blockBytes, blockBytes), wordBytes, words, block * unpackedBytes);
        }
        if (tail.length() == tailBytes) {
            System.arraycopy(tail.array(), tail.offset(), words, wholeBlocks * unpackedBytes, tailBytes);
        } else if (tailBytes > 0) {
            FastLanes.unpack(tail.slice(0, blockBytes), wordBytes, words, wholeBlocks * unpackedBytes);
        }
        return new Values.Fixed(wordBytes * 8L, new Slice(words, 0, count * wordBytes));
    }
}
