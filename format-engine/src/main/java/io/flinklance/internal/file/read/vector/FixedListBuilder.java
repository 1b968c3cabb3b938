package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.Damage;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Collects lists of one length. */
public final class FixedListBuilder extends VectorBuilder {
    private final int dimension;
    private final VectorBuilder items;

    FixedListBuilder(int dimension, VectorBuilder items, BatchMemory memory) {
        super(List.of(items), memory);
        this.dimension = dimension;
        this.items = items;
    }

    /** Casts a builder to one for lists of this length, or reports a damaged file. */
    public static FixedListBuilder of(VectorBuilder builder, long dimension) {
        FixedListBuilder lists = builder.as(FixedListBuilder.class);
        if (dimension != lists.dimension) {
            throw Damage.of("its lists have " + dimension + " items, but its type has " + lists.dimension);
        }
        return lists;
    }

    public int dimension() {
        return dimension;
    }

    public VectorBuilder items() {
        return items;
    }

    @Override
    public void appendBlanks(int count) {
        items.appendNulls(Math.multiplyExact(count, dimension));
        advance(count);
    }

    @Override
    public void expect(long count) {
        items.expect(Math.min(Integer.MAX_VALUE, count * dimension));
    }

    @Override
    void fill(FieldVector vector) {
        items.moveTo(vector.getChildrenFromFields().get(0), (long) count() * dimension);
        loadBuffers(vector);
    }
}
