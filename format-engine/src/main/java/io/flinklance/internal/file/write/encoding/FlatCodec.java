package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Writes fixed-width values as they are, after the item validity of any fixed-size lists. */
public record FlatCodec(FixedValues values, int targetBytes) implements ChunkCodec {
    @Override
    public Encoding description() {
        return Descriptions.plain(values);
    }

    @Override
    public int preferredCount(int from) {
        return ChunkCodec.countFor(values.width(), targetBytes);
    }

    @Override
    public int bufferCount() {
        int buffers = 1;
        for (int depth = 0; depth < values.shape().dimensions().size(); depth++) {
            buffers += values.itemValidity(depth) == null ? 0 : 1;
        }
        return buffers;
    }

    @Override
    public void write(int from, int count, int buffer, ByteBuilder out) {
        int seen = 0;
        for (int depth = 0; depth < values.shape().dimensions().size(); depth++) {
            if (values.itemValidity(depth) != null && seen++ == buffer) {
                values.copyItemValidityTo(out, depth, from, count);
                return;
            }
        }
        values.copyTo(out, from, count);
    }
}
