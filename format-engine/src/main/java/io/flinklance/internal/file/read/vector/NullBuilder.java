package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import org.apache.arrow.vector.FieldVector;

/** Counts values of the null type, which has no buffers. */
public final class NullBuilder extends VectorBuilder {
    NullBuilder(BatchMemory memory) {
        super(memory);
    }

    @Override
    public void appendBlanks(int values) {
        advanceBits(values);
    }

    @Override
    void fill(FieldVector vector) {
        vector.setValueCount(count());
    }
}
