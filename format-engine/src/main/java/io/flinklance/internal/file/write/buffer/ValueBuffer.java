package io.flinklance.internal.file.write.buffer;

import io.flinklance.internal.file.write.io.ByteBuilder;

/** The values buffered for one page. A null takes a slot too, holding zeros or nothing. */
public sealed interface ValueBuffer permits FixedValues, VariableValues {
    int count();

    ByteBuilder data();

    /** Returns where a value starts in the data, in bytes; the count gives the end of the last. */
    int start(int index);

    /** The room that a null takes. */
    int nullBytes();

    void appendNulls(int count);

    /** Adds a value given as bytes. */
    void append(byte[] source, int from, int length);

    /** Makes a value of the bytes put straight into the data since the last one. */
    void endValue();

    ValueBuffer slice(int from, int to);

    long sizeBytes();

    long capacityBytes();

    void clear();

    /** Clears and gives up the memory. */
    void release();
}
