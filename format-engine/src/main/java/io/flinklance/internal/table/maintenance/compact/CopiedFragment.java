package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * One old fragment's part in a new one, as of the last version looked at.
 *
 * @param files those that the copied values came from
 * @param skipped the offsets that were deleted when the copy began, and so are not in it
 * @param deleted the offsets that are deleted now
 * @param gone whether the fragment has left the table or the merge, so that all its copied rows count as deleted
 */
record CopiedFragment(
        Fragment fragment, List<DataFile> files, RoaringBitmap skipped, RoaringBitmap deleted, boolean gone) {
    int copiedRows() {
        return Math.toIntExact(fragment.physicalRows() - skipped.getLongCardinality());
    }

    CopiedFragment asGone() {
        return new CopiedFragment(fragment, List.of(), skipped, deleted, true);
    }

    /** Returns whether a column's values come from the same columns of the same files in both. */
    boolean hasSameValues(CopiedFragment other, LanceField column) {
        return FileChange.of(column, other.files, files).isEmpty();
    }

    /** Marks the copied rows that have been deleted since, given where the copy starts in the new fragment. */
    void markDeleted(RoaringBitmap target, long start) {
        if (gone) {
            target.add(start, start + copiedRows());
            return;
        }
        mark(RoaringBitmap.andNot(deleted, skipped), target, start);
    }

    /** Adds the offsets that some copied rows have in the new fragment. */
    void mark(RoaringBitmap copiedOffsets, RoaringBitmap target, long start) {
        copiedOffsets.forEach((int offset) -> target.add((int) (start + offset - skipped.rankLong(offset))));
    }
}
