package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.connector.model.Compression;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.Compressor;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Applies LZ4 or Zstandard to the first buffer of each chunk that another codec writes. */
record CompressedCodec(ChunkCodec inner, Compression compression, Compressor compressor, ByteBuilder scratch)
        implements ChunkCodec {
    @Override
    public Encoding description() {
        return Descriptions.compressed(compression, inner.description());
    }

    @Override
    public int preferredCount(int from) {
        return inner.preferredCount(from);
    }

    @Override
    public int bufferCount() {
        return inner.bufferCount();
    }

    @Override
    public void write(int from, int count, int buffer, ByteBuilder out) {
        if (buffer == 0) {
            scratch.clear();
            inner.write(from, count, 0, scratch);
            compressor.compress(compression, scratch.array(), 0, scratch.size(), out);
        } else {
            inner.write(from, count, buffer, out);
        }
    }
}
