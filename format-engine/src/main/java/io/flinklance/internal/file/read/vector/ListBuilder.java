package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Collects lists and maps. */
public final class ListBuilder extends VectorBuilder {
    private final Offsets offsets;
    private final VectorBuilder items;
    private int itemCount;

    ListBuilder(boolean large, VectorBuilder items, BatchMemory memory) {
        super(List.of(items), memory);
        this.offsets = new Offsets(large, memory);
        this.items = items;
    }

    /** Starts a list, to which {@link #addItems} then adds. */
    public void open(boolean valid) {
        offsets.set(count(), itemCount);
        if (!valid) {
            nulls().set(count());
        }
        advance(1);
    }

    public void addItems(int count) {
        itemCount = Math.addExact(itemCount, count);
    }

    @Override
    public void appendBlanks(int count) {
        offsets.fill(count(), count, itemCount);
        advance(count);
    }

    @Override
    public void expect(long count) {
        offsets.expect(count);
        items.expect(count);
    }

    @Override
    void fill(FieldVector vector) {
        items.moveTo(vector.getChildrenFromFields().get(0), itemCount);
        loadBuffers(vector, offsets.finish(count(), itemCount));
    }

    @Override
    public void clear() {
        super.clear();
        offsets.release();
        itemCount = 0;
    }
}
