package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.vector.FixedValues;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Writes the first bytes of all values, then the second bytes, and so on, which helps a compressor. */
record ByteStreamSplitCodec(FixedValues values, int targetBytes) implements ChunkCodec {
    @Override
    public Encoding description() {
        return Descriptions.byteStreamSplit(values.shape().itemBits());
    }

    @Override
    public int preferredCount(int from) {
        return ChunkCodec.countFor(values.width(), targetBytes);
    }

    @Override
    public void write(int from, int count, int buffer, ByteBuilder out) {
        int width = values.width();
        int start = out.extend((long) count * width);
        byte[] source = values.data().array();
        byte[] target = out.array();
        for (int stream = 0; stream < width; stream += Integer.BYTES) {
            int input = from * width + stream;
            int output = start + stream * count;
            for (int i = 0; i < count; i++) {
                int word = LittleEndian.getInt(source, input + i * width);
                target[output + i] = (byte) word;
                target[output + count + i] = (byte) (word >>> 8);
                target[output + 2 * count + i] = (byte) (word >>> 16);
                target[output + 3 * count + i] = (byte) (word >>> 24);
            }
        }
    }
}
