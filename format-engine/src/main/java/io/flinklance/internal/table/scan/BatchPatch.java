package io.flinklance.internal.table.scan;

import io.flinklance.internal.arrow.Splices;
import io.flinklance.internal.arrow.VectorPatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.arrow.vector.FieldVector;

/** Collects what overlays put in one column of a batch, so that the column is patched once however many they are. */
final class BatchPatch {
    /** Neighbouring values of a source, for the rows at some of an overlay's offsets. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Run(int sourceIndex, int[] offsets, int from, int count) {}

    private final List<FieldVector> sources = new ArrayList<>();
    private final List<Run> runs = new ArrayList<>();
    private Splices splices = new Splices(0);
    private long[] patchedRows = {};
    /** For each patched row: the number of its source in the upper half, and its index there in the lower. */
    private long[] valueOfRow = {};

    private int values;

    void clear() {
        sources.clear();
        runs.clear();
        values = 0;
    }

    /** Gives neighbouring values of a source to rows of the fragment, in place of any that they were given before. */
    void add(FieldVector source, int sourceIndex, int[] offsets, int from, int count) {
        sources.add(source);
        runs.add(new Run(sourceIndex, offsets, from, count));
        values += count;
    }

    void applyTo(FieldVector column, int firstOffset, Set<FieldVector> untouched) {
        if (values == 0) {
            return;
        }
        splices = splices.cleared(values);
        if (runs.size() == 1 || VectorPatch.hasFixedLayout(column)) {
            spliceAsGiven(firstOffset);
        } else {
            spliceByRow(firstOffset, column.getValueCount());
        }
        VectorPatch.apply(column, sources, splices, untouched);
    }

    private void spliceAsGiven(int firstOffset) {
        for (int source = 0; source < runs.size(); source++) {
            Run run = runs.get(source);
            splices.replaceAll(run.offsets(), run.from(), run.count(), firstOffset, source, run.sourceIndex());
        }
    }

    private void spliceByRow(int firstOffset, int rowCount) {
        if (valueOfRow.length < rowCount) {
            valueOfRow = new long[rowCount];
            patchedRows = new long[(rowCount + Long.SIZE - 1) / Long.SIZE];
        }
        for (int source = 0; source < runs.size(); source++) {
            Run run = runs.get(source);
            long firstValue = (long) source << Integer.SIZE | run.sourceIndex();
            for (int i = 0; i < run.count(); i++) {
                int row = run.offsets()[run.from() + i] - firstOffset;
                patchedRows[row >>> 6] |= 1L << row;
                valueOfRow[row] = firstValue + i;
            }
        }
        for (int word = 0; word < patchedRows.length; word++) {
            for (long bits = patchedRows[word]; bits != 0; bits &= bits - 1) {
                int row = word * Long.SIZE + Long.numberOfTrailingZeros(bits);
                splices.replace(row, (int) (valueOfRow[row] >>> Integer.SIZE), (int) valueOfRow[row]);
            }
            patchedRows[word] = 0;
        }
    }
}
