package io.flinklance.internal.expr;

import io.flinklance.internal.arrow.VectorCopy;
import java.util.Arrays;
import java.util.function.IntPredicate;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Decoded columns, and which of their rows count. The other rows stay in place, so dropping one copies nothing. */
public class SelectedRows implements AutoCloseable {
    private final VectorSchemaRoot columns;
    private int @Nullable [] selection;

    /**
     * Takes over the columns.
     *
     * @param selection rising rows, or null for all
     */
    public SelectedRows(VectorSchemaRoot columns, int @Nullable [] selection) {
        this.columns = columns;
        this.selection = selection;
    }

    /** Takes over the other's columns and selection. */
    protected SelectedRows(SelectedRows other) {
        this(other.columns, other.selection);
    }

    public final VectorSchemaRoot columns() {
        return columns;
    }

    /** Counts the selected rows. */
    public final int size() {
        return selection == null ? columns.getRowCount() : selection.length;
    }

    /** Returns the row of the columns that is selected at this index. */
    public final int row(int index) {
        return selection == null ? index : selection[index];
    }

    /** Returns the selected rows. The caller must not change the array. */
    public final int[] rows() {
        if (selection != null) {
            return selection;
        }
        int[] all = new int[size()];
        for (int row = 0; row < all.length; row++) {
            all[row] = row;
        }
        return all;
    }

    /** Unselects the rows that fail the test. */
    public final void retain(IntPredicate test) {
        select(filter(rows(), test));
    }

    /** Unselects the rows for which the predicate is not true. */
    public final void retainMatching(RowPredicate predicate) {
        if (!predicate.equals(RowPredicate.ALWAYS)) {
            select(predicate.select(columns, rows()));
        }
    }

    private void select(int[] rows) {
        if (rows.length < size()) {
            selection = rows;
        }
    }

    /** Gives up the columns, cut down to the selected rows. The caller closes the result instead of this object. */
    public final VectorSchemaRoot extract(BufferAllocator allocator) {
        if (size() == columns.getRowCount()) {
            return columns;
        }
        try (VectorSchemaRoot all = columns) {
            return VectorCopy.take(all, rows(), allocator);
        }
    }

    static int[] filter(int[] rows, IntPredicate test) {
        int[] kept = new int[rows.length];
        int count = 0;
        for (int row : rows) {
            if (test.test(row)) {
                kept[count++] = row;
            }
        }
        return count == kept.length ? kept : Arrays.copyOf(kept, count);
    }

    @Override
    public final void close() {
        columns.close();
    }
}
