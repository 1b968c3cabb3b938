package io.flinklance.internal.file.read.array;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.proto.ArrayProto;

/** Reads numbers back to back in a stream of bits, lowest bit first. */
final class BitStream extends PackedNumbers {
    private final boolean signed;

    BitStream(ArrayProto.Bitpacked description, ByteSource packed) {
        super(description.getUnpackedBits(), description.getPackedBits(), packed);
        this.signed = description.getSigned();
    }

    @Override
    Slice unpack(long from, int count) {
        long firstBit = Math.multiplyExact(from, packedBits);
        long bit = firstBit & 7;
        Slice source = packed.slice(firstBit >>> 3, (bit + (long) count * packedBits + 7) >>> 3);
        byte[] words = scratch.bytes((long) count * wordBytes + Long.BYTES);
        for (int i = 0; i < count; i++) {
            long value = 0;
            for (int have = 0; have < packedBits; ) {
                int shift = (int) ((bit + have) & 7);
                value |= (source.number((bit + have) >>> 3, 1) >>> shift) << have;
                have += 8 - shift;
            }
            value <<= -packedBits;
            LittleEndian.setLong(words, i * wordBytes, signed ? value >> -packedBits : value >>> -packedBits);
            bit += packedBits;
        }
        return new Slice(words, 0, count * wordBytes);
    }
}
