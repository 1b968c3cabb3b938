package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Writes integers without their unused high bits, at a width chosen for each block. */
final class BitPackCodec implements ChunkCodec {
    private final FixedValues values;
    private final int laneBits;
    private final byte[] blockBits;

    BitPackCodec(FixedValues values) {
        this.values = values;
        this.laneBits = values.shape().itemBits();
        this.blockBits = new byte[(values.count() + BitPacker.BLOCK - 1) / BitPacker.BLOCK];
        for (int block = 0; block < blockBits.length; block++) {
            int from = block * BitPacker.BLOCK;
            blockBits[block] = (byte) requiredBits(from, Math.min(BitPacker.BLOCK, values.count() - from));
        }
    }

    private int requiredBits(int from, int count) {
        return BitPacker.requiredBits(values.data().array(), values.start(from), count * values.width(), laneBits);
    }

    long estimatedBytes() {
        long bytes = 0;
        for (byte bits : blockBits) {
            bytes += BitPacker.packedBytes(bits) + 2 * Long.BYTES;
        }
        return bytes;
    }

    @Override
    public Encoding description() {
        return Descriptions.inlineBitPacking(laneBits);
    }

    @Override
    public int preferredCount(int from) {
        return BitPacker.BLOCK;
    }

    @Override
    public void write(int from, int count, int buffer, ByteBuilder out) {
        int bits = from % BitPacker.BLOCK == 0 ? blockBits[from / BitPacker.BLOCK] : requiredBits(from, count);
        out.putUnsigned(bits, values.width());
        if (count == BitPacker.BLOCK) {
            BitPacker.pack(values.data().array(), values.start(from), laneBits, bits, out);
        } else {
            byte[] padded = new byte[BitPacker.BLOCK * values.width()];
            System.arraycopy(values.data().array(), values.start(from), padded, 0, count * values.width());
            BitPacker.pack(padded, 0, laneBits, bits, out);
        }
    }
}
