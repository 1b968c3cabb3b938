package io.flinklance.internal.file.write.encoding;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.vector.VariableValues;
import io.flinklance.internal.proto.LayoutProto.Encoding;

/** Writes strings or binary values, after their offsets from the start of the chunk's buffer. */
record VariableCodec(VariableValues values, int targetBytes, Encoding description) implements ChunkCodec {
    VariableCodec(VariableValues values, int targetBytes) {
        this(values, targetBytes, Descriptions.variable(values.offsetBits()));
    }

    @Override
    public int preferredCount(int from) {
        int count = 2;
        while (count < MAX_VALUES && from + count < values.count() && bytes(from, 2 * count) <= targetBytes) {
            count *= 2;
        }
        return count;
    }

    private long bytes(int from, int count) {
        int to = Math.min(values.count(), from + count);
        return values.start(to) - values.start(from) + (to - from + 1L) * (values.offsetBits() / Byte.SIZE);
    }

    @Override
    public void write(int from, int count, int buffer, ByteBuilder out) {
        int width = values.offsetBits() / Byte.SIZE;
        int[] offsets = values.offsets();
        int headerBytes = (count + 1) * width;
        int shift = headerBytes - offsets[from];
        int start = out.extend(headerBytes);
        byte[] target = out.array();
        for (int i = 0; i <= count; i++) {
            LittleEndian.setLong(target, start + i * width, offsets[from + i] + (long) shift);
        }
        int length = offsets[from + count] - offsets[from];
        out.put(values.data().array(), offsets[from], length);
        // Lance views the whole buffer as offsets, so its length must be a multiple of their width.
        out.repeat(0, -length & (width - 1));
    }
}
