package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.lineage.Placement;
import java.util.Set;
import java.util.stream.Collectors;
import org.roaringbitmap.RoaringBitmap;

/** One staged file's values for one fragment, which are one layer of a merge. The file has the table's field ids. */
record StagedValues(StagedFile staged, Placement placement) {
    boolean fills(LanceField column) {
        return staged.schema().schema().fieldById(column.id()).isPresent();
    }

    /** Returns the ids of the top-level columns. */
    Set<Integer> columnIds() {
        return staged.schema().schema().fields().stream().map(LanceField::id).collect(Collectors.toSet());
    }

    boolean fillsAny(Set<Integer> ids) {
        return staged.schema().schema().fields().stream().anyMatch(column -> ids.contains(column.id()));
    }

    /** Whether the later layer has some, but not all, of these columns for one of these rows. */
    boolean isPartlyReplacedBy(StagedValues later) {
        return RoaringBitmap.intersects(placement.offsets(), later.placement.offsets())
                && fillsAny(later.columnIds())
                && !later.columnIds().containsAll(columnIds());
    }

    StagedValues without(RoaringBitmap offsets) {
        return new StagedValues(staged, placement.without(offsets));
    }

    /** Estimates the bytes that these values take in their file. */
    long storedBytes() {
        return (long) ((double) staged.file().sizeBytes()
                * placement.rows().getLongCardinality()
                / staged.file().rows());
    }
}
