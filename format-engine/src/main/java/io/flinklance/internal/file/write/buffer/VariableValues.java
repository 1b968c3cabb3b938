package io.flinklance.internal.file.write.buffer;

import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import java.util.Arrays;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** Buffers strings or binary values, back to back, with where each starts. */
public final class VariableValues implements ValueBuffer {
    private final int offsetBits;
    private final @Nullable Encoding packedFields;
    private final ByteBuilder data = new ByteBuilder();
    private int[] offsets = new int[1];
    private int count;

    public VariableValues(int offsetBits) {
        this(offsetBits, null);
    }

    public VariableValues(int offsetBits, @Nullable Encoding packedFields) {
        this.offsetBits = offsetBits;
        this.packedFields = packedFields;
    }

    /** The width of offsets and lengths in the file: 64 for the large types, else 32. */
    public int offsetBits() {
        return offsetBits;
    }

    /** The description of the fields, when each value is a row of a packed struct. */
    public @Nullable Encoding packedFields() {
        return packedFields;
    }

    public int[] offsets() {
        return offsets;
    }

    public int maxLength() {
        int max = 0;
        for (int i = 0; i < count; i++) {
            max = Math.max(max, offsets[i + 1] - offsets[i]);
        }
        return max;
    }

    @Override
    public int count() {
        return count;
    }

    @Override
    public ByteBuilder data() {
        return data;
    }

    @Override
    public int start(int index) {
        return offsets[index];
    }

    @Override
    public int nullBytes() {
        return Integer.BYTES;
    }

    /** Copies rows, none of them null, from a string or binary vector. */
    public void append(FieldVector vector, int from, int to) {
        long first = VectorAccess.offset(vector, from);
        long shift = data.size() - first;
        data.put(vector.getDataBuffer(), first, VectorAccess.offset(vector, to) - first);
        reserve(to - from);
        ArrowBuf source = vector.getOffsetBuffer();
        // The low half of a 64-bit offset is enough, because the shifted result fits an int.
        long stride = VectorAccess.offsetWidth(vector);
        int[] target = offsets;
        int at = count - from;
        for (int row = from + 1; row <= to; row++) {
            target[at + row] = (int) (source.getInt(row * stride) + shift);
        }
        count += to - from;
    }

    @Override
    public void appendNulls(int nulls) {
        reserve(nulls);
        Arrays.fill(offsets, count + 1, count + nulls + 1, data.size());
        count += nulls;
    }

    @Override
    public void append(byte[] source, int from, int length) {
        data.put(source, from, length);
        endValue();
    }

    @Override
    public void endValue() {
        reserve(1);
        offsets[++count] = data.size();
    }

    private void reserve(int more) {
        if (count + more >= offsets.length) {
            int wanted = (int) (ByteBuilder.grown(count * Integer.BYTES) / Integer.BYTES);
            offsets = Arrays.copyOf(offsets, Math.max(count + more, wanted) + 1);
        }
    }

    @Override
    public VariableValues slice(int from, int to) {
        VariableValues slice = new VariableValues(offsetBits, packedFields);
        for (int i = from; i < to; i++) {
            slice.append(data.array(), offsets[i], offsets[i + 1] - offsets[i]);
        }
        return slice;
    }

    @Override
    public long sizeBytes() {
        return data.size() + (long) count * Integer.BYTES;
    }

    @Override
    public long capacityBytes() {
        return data.capacity() + (long) offsets.length * Integer.BYTES;
    }

    @Override
    public void clear() {
        data.clear();
        count = 0;
    }

    @Override
    public void release() {
        clear();
        data.release();
        offsets = new int[1];
    }
}
