package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import org.apache.arrow.vector.FieldVector;

/** The null type, which has only a length. */
public final class NullBuilder extends VectorBuilder {
    NullBuilder(BatchMemory memory) {
        super(memory);
    }

    @Override
    public void appendBlanks(int values) {
        advanceBits(values);
    }

    @Override
    public void expect(long values) {}

    @Override
    void fill(FieldVector vector) {
        vector.setValueCount(count());
    }
}
