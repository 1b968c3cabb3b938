package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Writes a page's values as mini-block chunks, each of which decodes on its own. */
public interface ChunkCodec {
    /** The most values that Lance puts in a chunk. */
    int MAX_VALUES = 4096;

    Encoding description();

    /** Returns the power of two that suits a chunk starting here. The caller may take fewer. */
    int preferredCount(int from);

    default int bufferCount() {
        return 1;
    }

    /** Writes one buffer of a chunk. A chunk's buffers are asked for in order. */
    void write(int from, int count, int buffer, ByteBuilder out);

    /** Returns the largest power of two, from 2 up, of values of this width that fits the target. */
    static int countFor(int width, int targetBytes) {
        return Integer.highestOneBit(Math.max(2, Math.min(MAX_VALUES, targetBytes / width)));
    }
}
