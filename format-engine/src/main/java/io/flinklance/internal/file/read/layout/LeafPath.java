package io.flinklance.internal.file.read.layout;

import io.flinklance.internal.file.read.vector.FixedListBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import java.util.List;

/**
 * The builders from one column's leaf out to its top-level field. Sibling columns repeat the levels of the parents that they
 * share, so each parent is written by only the first column under it.
 *
 * @param builders the leaf first
 * @param written how many of them, from the leaf on, this column writes
 */
record LeafPath(List<VectorBuilder> builders, int written) {
    VectorBuilder leaf() {
        return builders.get(0);
    }

    /** Under fixed-size lists of structs, a column counts each item as a row. */
    int rowsPerSlot(int depth) {
        int rows = 1;
        for (VectorBuilder builder : builders.subList(1, depth + 1)) {
            if (builder instanceof FixedListBuilder lists) {
                rows = Math.multiplyExact(rows, lists.dimension());
            }
        }
        return rows;
    }
}
