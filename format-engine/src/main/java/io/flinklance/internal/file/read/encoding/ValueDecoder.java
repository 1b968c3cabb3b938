package io.flinklance.internal.file.read.encoding;

import io.flinklance.internal.connector.model.Compression.Scheme;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Decompressor;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.vector.VariableWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Decodes values of variable width that were encoded one by one, as in a full-zip page. A null has no bytes. */
public interface ValueDecoder {
    void append(Values.Variable stored, VectorBuilder builder);

    /** Appends one value, which may be too large for the batch or for the heap. */
    default void appendOne(ByteSource source, long from, int length, VectorBuilder builder) {
        builder.requireRoom(length);
        append(new Values.Variable(source.slice(from, length), new int[] {0, length}, 1), builder);
    }

    static ValueDecoder of(Encoding encoding, Decompressor decompressor) {
        return switch (encoding.getKindCase()) {
            case VARIABLE -> new Plain();
            case FSST -> {
                Fsst fsst = new Fsst(encoding.getFsst().getSymbolTable());
                yield (stored, builder) -> fsst.expand(stored).appendTo(builder, 0, stored.size());
            }
            case GENERAL ->
                new Compressed(
                        ChunkDecoders.scheme(encoding.getGeneral()),
                        of(encoding.getGeneral().getValues(), decompressor),
                        decompressor,
                        new Scratch());
            case VARIABLE_PACKED_STRUCT -> new VariablePackedStruct(encoding.getVariablePackedStruct(), decompressor);
            default -> throw Damage.unknown("encoding of large values");
        };
    }

    /** A large value goes from its source to the builder without passing through the heap. */
    record Plain() implements ValueDecoder {
        @Override
        public void append(Values.Variable stored, VectorBuilder builder) {
            stored.appendTo(builder, 0, stored.size());
        }

        @Override
        public void appendOne(ByteSource source, long from, int length, VectorBuilder builder) {
            builder.as(VariableWidthBuilder.class).append(source, from, new int[] {0, length}, 0, 1);
        }
    }

    /** Each value is compressed alone. */
    record Compressed(Scheme scheme, ValueDecoder inner, Decompressor decompressor, Scratch scratch)
            implements ValueDecoder {
        private static final int HEAP_VALUE_BYTES = 2 << 20;

        @Override
        public void append(Values.Variable stored, VectorBuilder builder) {
            int[] starts = stored.starts();
            for (int i = 0; i < stored.size(); i++) {
                appendOne(stored.data(), starts[i], starts[i + 1] - starts[i], builder);
            }
        }

        @Override
        public void appendOne(ByteSource source, long from, int length, VectorBuilder builder) {
            builder.requireRoom(Decompressor.statedSize(scheme, source, from, length));
            ByteSource plain = decompressor.open(scheme, source, from, length, scratch, HEAP_VALUE_BYTES);
            inner.appendOne(plain, 0, (int) plain.size(), builder);
        }
    }
}
