package io.flinklance.internal.file.read.array;

import io.flinklance.internal.file.read.encoding.FastLanes;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.proto.ArrayProto;

/** Reads numbers in FastLanes blocks of one width, the last of them padded. */
final class LanePacked extends PackedNumbers {
    LanePacked(ArrayProto.LanePacked description, ByteSource packed) {
        super(description.getUnpackedBits(), description.getPackedBits(), packed);
    }

    @Override
    Slice unpack(long from, int count) {
        int skipped = (int) (from % FastLanes.BLOCK_VALUES);
        int blocks = (int) ((skipped + (long) count + FastLanes.BLOCK_VALUES - 1) / FastLanes.BLOCK_VALUES);
        int blockBytes = FastLanes.packedBytes(packedBits, wordBytes);
        Slice source =
                packed.slice(Math.multiplyExact(from / FastLanes.BLOCK_VALUES, blockBytes), (long) blocks * blockBytes);
        int unpackedBytes = FastLanes.BLOCK_VALUES * wordBytes;
        byte[] words = scratch.bytes((long) blocks * unpackedBytes);
        for (int block = 0; block < blocks; block++) {
            FastLanes.unpack(
                    source.slice((long) block * blockBytes, blockBytes), wordBytes, words, block * unpackedBytes);
        }
        return new Slice(words, skipped * wordBytes, count * wordBytes);
    }
}
