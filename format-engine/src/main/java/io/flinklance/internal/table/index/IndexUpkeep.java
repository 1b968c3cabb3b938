package io.flinklance.internal.table.index;

import io.flinklance.CommitConflictException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.OpaqueBytes;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.IndexEntry;
import io.flinklance.internal.table.manifest.SystemIndices;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** Keeps stock Lance's indices truthful: an index must not claim a fragment whose values it lacks. */
public final class IndexUpkeep {

    private final String table;
    private final List<IndexEntry> indices;
    private final Map<Integer, RoaringBitmap> edited = new HashMap<>();

    public IndexUpkeep(String table, List<IndexEntry> indices) {
        this.table = table;
        this.indices = indices;
    }

    /** @param replacedIds every field of the replaced columns, whether or not a file lists it */
    public void valuesReplaced(long fragmentId, Set<Integer> replacedIds) {
        for (int i = 0; i < indices.size(); i++) {
            if (fieldIds(indices.get(i)).anyMatch(replacedIds::contains)) {
                coverage(i).remove((int) fragmentId);
            }
        }
    }

    /**
     * With stable row ids an index that holds them still finds moved rows, so their new fragments stay covered.
     *
     * <p>Lance checks an index's hits against the live rows only while the index lists a fragment that has deletions or is
     * gone. So if rows were dropped, the old fragments stay listed.
     */
    public void rowsMovedWithIds(List<Fragment> old, List<Long> to) {
        List<Long> from = old.stream().map(Fragment::id).toList();
        boolean rowsDropped = old.stream().anyMatch(fragment -> fragment.deletedRows() > 0);
        for (int i = 0; i < indices.size(); i++) {
            IndexKind kind = IndexKind.of(indices.get(i), table);
            if (indices.get(i).isSystemIndex() || kind == IndexKind.ADDRESSING) {
                continue;
            }
            RoaringBitmap covered = coverage(i);
            long count =
                    from.stream().filter(id -> covered.contains(id.intValue())).count();
            if (count > 0 && kind == IndexKind.UNKNOWN) {
                throw new UnsupportedFeatureException(
                        "Index '" + indices.get(i).name() + "' of " + table
                                + " has a type or version that this library does not know, so the rows that it covers cannot be moved.");
            } else if (count == from.size()) {
                if (!rowsDropped) {
                    from.forEach(id -> covered.remove(id.intValue()));
                }
                to.forEach(id -> covered.add(id.intValue()));
            } else if (count > 0) {
                throw new CommitConflictException("Index '" + indices.get(i).name() + "' of " + table
                        + " covers only some of the fragments " + from + ", so they cannot be merged. Plan again.");
            }
        }
    }

    /** Leaves out the indices of dropped fields. */
    public List<IndexEntry> finish(LanceSchema schema) {
        List<IndexEntry> kept = new ArrayList<>();
        for (int i = 0; i < indices.size(); i++) {
            IndexEntry index = indices.get(i);
            if (fieldIds(index).allMatch(id -> schema.fieldById(id).isPresent())) {
                RoaringBitmap covered = edited.get(i);
                kept.add(
                        covered == null
                                ? index
                                : index.with(OpaqueBytes.wrap(Deletions.encode(covered)), index.baseId()));
            }
        }
        return List.copyOf(kept);
    }

    private static IntStream fieldIds(IndexEntry index) {
        return Stream.concat(index.fieldIds().stream(), index.coveringFieldIds().stream())
                .mapToInt(id -> id);
    }

    private RoaringBitmap coverage(int position) {
        return edited.computeIfAbsent(position, at -> {
            IndexEntry index = indices.get(at);
            if (index.fragmentBitmap().isEmpty()
                    || indices.stream().anyMatch(other -> other.name().equals(SystemIndices.FRAGMENT_REUSE))) {
                throw new UnsupportedFeatureException("Index '" + index.name() + "' of " + table
                        + " does not say directly which fragments it covers, so this change would make it return"
                        + " wrong rows. Rebuild or drop it with Lance, and clean up any fragment reuse index.");
            }
            return index.listedFragments(table);
        });
    }
}
