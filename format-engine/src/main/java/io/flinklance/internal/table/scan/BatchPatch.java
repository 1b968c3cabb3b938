package io.flinklance.internal.table.scan;

import io.flinklance.internal.arrow.Splices;
import io.flinklance.internal.arrow.VectorPatch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.arrow.vector.FieldVector;

/** Collects what overlays put in one column of a batch, so that the column is patched once however many they are. */
final class BatchPatch {
    private final List<FieldVector> sources = new ArrayList<>();
    private long[] patchedRows = {};
    /** For each patched row: the number of its source in the upper half, and its index there in the lower. */
    private long[] valueOfRow = {};

    private int firstOffset;
    private int values;

    void start(long batchOffset, int rowCount) {
        if (valueOfRow.length < rowCount) {
            valueOfRow = new long[rowCount];
            patchedRows = new long[(rowCount + Long.SIZE - 1) / Long.SIZE];
        }
        Arrays.fill(patchedRows, 0);
        sources.clear();
        firstOffset = (int) batchOffset;
        values = 0;
    }

    /** Gives neighbouring values of a source to rows of the fragment, in place of any that they were given before. */
    void add(FieldVector source, int sourceIndex, int[] offsets, int from, int count) {
        long firstValue = (long) sources.size() << Integer.SIZE | sourceIndex;
        sources.add(source);
        for (int i = 0; i < count; i++) {
            int row = offsets[from + i] - firstOffset;
            patchedRows[row >>> 6] |= 1L << row;
            valueOfRow[row] = firstValue + i;
        }
        values += count;
    }

    void applyTo(FieldVector column, Set<FieldVector> untouched) {
        if (values == 0) {
            return;
        }
        Splices splices = new Splices(values);
        for (int word = 0; word < patchedRows.length; word++) {
            for (long bits = patchedRows[word]; bits != 0; bits &= bits - 1) {
                int row = word * Long.SIZE + Long.numberOfTrailingZeros(bits);
                splices.replace(row, (int) (valueOfRow[row] >>> Integer.SIZE), (int) valueOfRow[row]);
            }
        }
        VectorPatch.apply(column, sources, splices, untouched);
    }
}
