package io.flinklance.internal.table.index;

import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.IndexEntry;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.SystemIndices;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.roaringbitmap.RoaringBitmap;

/**
 * Decides which fragments a version's indices allow to be rewritten. An index that holds stable row ids follows its
 * rows, provided that it covers all of the merged fragments or none. Without stable row ids, rewritten rows leave every
 * index.
 */
public final class IndexCoverage {
    private static final String LOSES_ROWS = "it would lose their rows";
    private static final String KEEPS_DELETED_ROWS = "it would keep their deleted rows";

    /** The fragments that an index, or one of its segments, keeps from being rewritten: always, or while they have deleted rows. */
    private record Objection(String index, String reason, RoaringBitmap fragments, boolean always) {
        RoaringBitmap kept(RoaringBitmap withDeletedRows) {
            return always ? fragments : RoaringBitmap.and(fragments, withDeletedRows);
        }
    }

    private final List<RoaringBitmap> following = new ArrayList<>();
    private final List<Objection> objections = new ArrayList<>();

    public IndexCoverage(Manifest manifest, String table, boolean lossAllowed) {
        for (IndexEntry index : manifest.indices()) {
            if (index.isSystemIndex()) {
                continue;
            }
            RoaringBitmap covered = covered(index, manifest, table);
            IndexKind kind = manifest.hasStableRowIds() ? IndexKind.of(index, table) : IndexKind.ADDRESSING;
            if (kind == IndexKind.UNKNOWN) {
                String reason = "its type '" + index.typeUrl() + "' in version " + index.typeVersion()
                        + " is not known here. Compact with Lance, or drop the index";
                objections.add(new Objection(index.name(), reason, covered, true));
            } else if (kind != IndexKind.ADDRESSING) {
                following.add(covered);
            }
            if (kind == IndexKind.ADDRESSING && !lossAllowed) {
                objections.add(new Objection(index.name(), LOSES_ROWS, covered, true));
            } else if (kind == IndexKind.RANKING && !lossAllowed) {
                objections.add(new Objection(index.name(), KEEPS_DELETED_ROWS, covered, false));
            }
        }
    }

    /** Where the entry does not say what it covers, this returns every fragment that it may cover. */
    private static RoaringBitmap covered(IndexEntry index, Manifest manifest, String table) {
        if (index.fragmentBitmap().isEmpty()) {
            return RoaringBitmap.bitmapOfRange(0, manifest.maxFragmentId() + 1);
        }
        RoaringBitmap covered = index.listedFragments(table);
        for (IndexEntry other : manifest.indices()) {
            if (other.name().equals(SystemIndices.FRAGMENT_REUSE)) {
                RoaringBitmap remapped = other.listedFragments(table);
                covered.add(0, remapped.isEmpty() ? 0 : Integer.toUnsignedLong(remapped.last()) + 1);
            }
        }
        return covered;
    }

    private boolean mayBeRewritten(Fragment fragment) {
        return objections.stream()
                .noneMatch(objection -> objection.fragments().contains((int) fragment.id())
                        && (objection.always() || fragment.deletedRows() > 0));
    }

    public boolean mayKeepAny() {
        return !objections.isEmpty();
    }

    /** Returns the fragments that must not be rewritten, given those that have deleted rows. */
    public RoaringBitmap kept(RoaringBitmap withDeletedRows) {
        RoaringBitmap kept = new RoaringBitmap();
        objections.forEach(objection -> kept.or(objection.kept(withDeletedRows)));
        return kept;
    }

    /** Returns a key that is equal for fragments that may be merged. */
    public List<Boolean> mergeKey(Fragment fragment) {
        return following.stream()
                .map(index -> index.contains((int) fragment.id()))
                .toList();
    }

    /** Returns the largest subset of these fragments that may be merged. */
    public List<Fragment> mergeable(List<Fragment> fragments) {
        return fragments.stream()
                .filter(this::mayBeRewritten)
                .collect(Collectors.groupingBy(this::mergeKey, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .orElse(List.of());
    }

    /** Returns a sentence for each index that keeps some of these fragments from being rewritten. */
    public List<String> explain(RoaringBitmap fragments, RoaringBitmap withDeletedRows) {
        Map<String, Long> counts = new LinkedHashMap<>();
        for (Objection objection : objections) {
            long count = RoaringBitmap.andCardinality(fragments, objection.kept(withDeletedRows));
            if (count > 0) {
                counts.merge(
                        "under index '" + objection.index() + "', because " + objection.reason(), count, Long::sum);
            }
        }
        return counts.entrySet().stream()
                .map(count -> "Left alone " + count.getValue() + (count.getValue() == 1 ? " fragment " : " fragments ")
                        + count.getKey() + ".")
                .toList();
    }
}
