package io.flinklance.internal.file.write.vector;

import io.flinklance.internal.file.write.io.ByteBuilder;

/** The values buffered for one page. A null takes a slot too, holding zeros or nothing. */
public abstract sealed class ValueBuffer permits FixedValues, VariableValues {
    final ByteBuilder data = new ByteBuilder();
    int count;

    public final int count() {
        return count;
    }

    public final ByteBuilder data() {
        return data;
    }

    /** Returns where a value starts in the data, in bytes; the count gives the end of the last. */
    public abstract int start(int index);

    /** Returns the room that a null takes. */
    public abstract int nullBytes();

    public abstract void appendNulls(int count);

    /** Adds a value given as bytes. */
    public final void append(byte[] source, int from, int length) {
        data.put(source, from, length);
        endValue();
    }

    /** Makes a value of the bytes put straight into the data since the last one. */
    public abstract void endValue();

    public abstract ValueBuffer slice(int from, int to);

    public long sizeBytes() {
        return data.size();
    }

    public long capacityBytes() {
        return data.capacity();
    }

    public void clear() {
        data.clear();
        count = 0;
    }

    /** Clears and gives up the memory. */
    public void release() {
        clear();
        data.release();
    }
}
