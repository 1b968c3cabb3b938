package io.flinklance.internal.file.write.vector;

import io.flinklance.internal.file.write.io.ByteBuilder;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** Buffers strings or binary values, back to back, with where each starts. */
public final class VariableValues extends ValueBuffer {
    private final int offsetBits;
    private final @Nullable List<ValueBuffer> packedFields;
    private int[] offsets = new int[1];

    public VariableValues(int offsetBits) {
        this(offsetBits, null);
    }

    public VariableValues(int offsetBits, @Nullable List<ValueBuffer> packedFields) {
        this.offsetBits = offsetBits;
        this.packedFields = packedFields;
    }

    /** The width of offsets and lengths in the file: 64 for the large types, else 32. */
    public int offsetBits() {
        return offsetBits;
    }

    /** Returns a buffer of the shape of each field, if each value is a row of a packed struct. */
    public @Nullable List<ValueBuffer> packedFields() {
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
    public void release() {
        super.release();
        offsets = new int[1];
    }
}
