package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.RowLineage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.roaringbitmap.RoaringBitmap;

/**
 * The files of a {@link Rewrite} with the state of the old fragments that they agree with. When some of those fragments
 * change, the rows of the others are read from here, so following costs requests only for the ones that changed.
 */
record EarlierCopy(List<CopiedFragment> sources, List<DataFile> files) {
    /**
     * Returns where to read columns for the same rows.
     *
     * @param now the later state of each of the sources
     * @param select gives a source with the rows skipped that are not wanted
     */
    List<CopiedFragment> toRead(
            List<CopiedFragment> now, List<LanceField> columns, UnaryOperator<CopiedFragment> select) {
        List<CopiedFragment> parts = new ArrayList<>();
        List<CopiedFragment> unchanged = new ArrayList<>();
        RoaringBitmap rowsInCopy = new RoaringBitmap();
        long start = 0;
        for (int i = 0; i < now.size(); i++) {
            CopiedFragment source = now.get(i);
            CopiedFragment before = sources.get(i);
            CopiedFragment wanted = select.apply(source);
            if (wanted.copiedRows() == 0) {
                start += source.copiedRows();
                continue;
            }
            if (source.gone() || !columns.stream().allMatch(column -> source.hasSameValues(before, column))) {
                addRun(unchanged, rowsInCopy, parts);
                parts.add(wanted);
            } else if (wanted.copiedRows() == source.copiedRows()) {
                unchanged.add(wanted);
                rowsInCopy.add(start, start + source.copiedRows());
            } else {
                unchanged.add(wanted);
                source.mark(
                        RoaringBitmap.flip(
                                wanted.skipped(), 0L, source.fragment().physicalRows()),
                        rowsInCopy,
                        start);
            }
            start += source.copiedRows();
        }
        addRun(unchanged, rowsInCopy, parts);
        return parts;
    }

    /** Moves a run of unchanged sources to the parts, as one. */
    private void addRun(List<CopiedFragment> run, RoaringBitmap rowsInCopy, List<CopiedFragment> parts) {
        if (run.size() > 1) {
            long rows = sources.stream().mapToLong(CopiedFragment::copiedRows).sum();
            List<DataFile> lowestFirst = files.stream()
                    .sorted(Comparator.comparingInt(DataFile::level))
                    .toList();
            Fragment copy = new Fragment(run.get(0).fragment().id(), rows, lowestFirst, null, RowLineage.NONE);
            RoaringBitmap others = RoaringBitmap.flip(rowsInCopy, 0L, rows);
            parts.add(new CopiedFragment(copy, lowestFirst, others, others, false));
        } else {
            parts.addAll(run);
        }
        run.clear();
        rowsInCopy.clear();
    }
}
