package io.flinklance.internal.file.read.array;

import io.flinklance.internal.file.read.encoding.ChunkDecoders;
import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.vector.FixedWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import java.nio.ByteBuffer;

/** Shows bit-packed numbers as the buffer that they unpack to. */
abstract class PackedNumbers implements Values, ByteSource {
    final int wordBytes;
    final int packedBits;
    final ByteSource packed;
    final Scratch scratch = new Scratch();

    PackedNumbers(long unpackedBits, long packedBits, ByteSource packed) {
        this.wordBytes = ChunkDecoders.wordBytes(unpackedBits);
        this.packedBits = Damage.atMost(packedBits, wordBytes * 8, "a packed width");
        this.packed = packed;
    }

    /** Returns the numbers of a range, valid until the next call. */
    abstract Slice unpack(long from, int count);

    @Override
    public final void appendTo(VectorBuilder builder, long from, int count) {
        builder.requireRoom((long) count * wordBytes);
        FixedWidthBuilder.of(builder, wordBytes * 8L).append(unpack(from, count), 0, count);
    }

    @Override
    public final long size() {
        return packedBits == 0 ? Long.MAX_VALUE : packed.size() * 8 / packedBits * wordBytes;
    }

    @Override
    public final Slice slice(long from, long length) {
        checkRange(from, length);
        return unpack(from / wordBytes, Math.toIntExact(length / wordBytes));
    }

    @Override
    public final void copyTo(long from, ByteBuffer target) {
        slice(from, target.remaining()).copyTo(0, target);
    }
}
