package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.ByteSource;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;

/** Collects booleans, one bit each. */
public final class BooleanBuilder extends VectorBuilder {
    private final Bits values = new Bits();

    BooleanBuilder(BatchMemory memory) {
        super(memory);
    }

    public void append(ByteSource bitmap, long firstBit, int count) {
        int start = count();
        advanceBits(count);
        values.setWhere(start, true, bitmap, firstBit, count);
    }

    @Override
    public void appendBlanks(int count) {
        advanceBits(count);
    }

    @Override
    void fill(FieldVector vector) {
        try (ArrowBuf data = values.toArrow(count(), false, memory.allocator())) {
            loadBuffers(vector, data);
        }
    }

    @Override
    public void clear() {
        super.clear();
        values.clear();
    }
}
