package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.file.write.DictionaryRoom;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.manifest.Fragment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.roaringbitmap.RoaringBitmap;

/**
 * The cells that overlays have changed since a {@link Rewrite} copied their columns. They become an overlay of the new
 * fragment, so that following a sparse fill costs its cells, and fits between two of its commits.
 *
 * @param offsets by the id of an old fragment, and for all the columns together
 */
record LateCells(Set<Integer> columnIds, Map<Long, RoaringBitmap> offsets) {
    static final LateCells NONE = new LateCells(Set.of(), Map.of());

    /**
     * Adds the cells of a column in which two states of the same fragments differ, or returns nothing if the column must be
     * copied again. That is so for a narrow dictionary, of which only a copy shows whether it fits.
     */
    Optional<LateCells> with(LanceField column, List<CopiedFragment> before, List<CopiedFragment> now) {
        if (DictionaryRoom.isNeededFor(column)) {
            return Optional.empty();
        }
        Map<Long, RoaringBitmap> more = new HashMap<>(offsets);
        for (int i = 0; i < now.size(); i++) {
            Fragment fragment = now.get(i).fragment();
            if (!now.get(i).gone()) {
                FileChange change =
                        FileChange.of(column, before.get(i).files(), now.get(i).files());
                if (!change.isOfOverlays()) {
                    return Optional.empty();
                }
                more.merge(fragment.id(), change.rows(fragment), (some, others) -> RoaringBitmap.or(some, others));
            }
        }
        Set<Integer> ids = new HashSet<>(columnIds);
        ids.add(column.id());
        return Optional.of(new LateCells(ids, more));
    }

    LateCells without(List<LanceField> columns) {
        Set<Integer> ids = new HashSet<>(columnIds);
        columns.forEach(column -> ids.remove(column.id()));
        return ids.isEmpty() ? NONE : new LateCells(ids, offsets);
    }

    /** Returns their offsets in the new fragment. */
    RoaringBitmap covered(List<CopiedFragment> sources) {
        RoaringBitmap covered = new RoaringBitmap();
        long start = 0;
        for (CopiedFragment source : sources) {
            source.mark(in(source), covered, start);
            start += source.copiedRows();
        }
        return covered;
    }

    /** Returns the source with all other rows skipped. */
    CopiedFragment select(CopiedFragment source) {
        RoaringBitmap others =
                RoaringBitmap.flip(in(source), 0L, source.fragment().physicalRows());
        return new CopiedFragment(source.fragment(), source.files(), others, others, source.gone());
    }

    private RoaringBitmap in(CopiedFragment source) {
        RoaringBitmap rows = offsets.get(source.fragment().id());
        return rows == null || source.gone() ? new RoaringBitmap() : RoaringBitmap.andNot(rows, source.skipped());
    }
}
