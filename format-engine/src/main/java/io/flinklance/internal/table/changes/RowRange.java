package io.flinklance.internal.table.changes;

import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.DeletionFile;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The live rows at the physical offsets [from, to) of a fragment.
 *
 * @param listedIn if given, only the rows that this deletion file of another version lists
 */
public record RowRange(
        FragmentView view, long from, long to, @Nullable DeletionFile listedIn) {
    static RowRange allOf(FragmentView view, @Nullable DeletionFile listedIn) {
        return new RowRange(view, 0, view.fragment().physicalRows(), listedIn);
    }

    public RowRange cut(long newFrom, long newTo) {
        return new RowRange(view, newFrom, newTo, listedIn);
    }

    public long maxRows() {
        return listedIn == null ? to - from : Math.min(to - from, listedIn.deletedRows());
    }

    /** Reads the deletion files, and returns the physical offsets of the rows. */
    RoaringBitmap offsets(TableContext table) {
        RoaringBitmap offsets = RoaringBitmap.bitmapOfRange(from, to);
        offsets.andNot(Deletions.read(table, view.bases(), view.fragment()));
        if (listedIn != null) {
            offsets.and(Deletions.read(table, view.bases(), view.fragment().withDeletion(listedIn)));
        }
        return offsets;
    }
}
