package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.lineage.Placement;
import io.flinklance.internal.table.lineage.RowTracker;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.roaringbitmap.RoaringBitmap;

/** Brings staged files' placements up to the version that a commit attempt follows. One serves all attempts of a commit. */
final class Relocation {
    private final RowTracker tracker;
    private final KeyLookup keyLookup;
    private final LostRows lostRows;
    private final Map<KeyQuery, KeyLookup.LookupResult> lookedUp = new HashMap<>();
    private final Map<String, RoaringBitmap> deletionsByKey = new HashMap<>();

    private record KeyQuery(String file, RoaringBitmap rows) {}

    Relocation(RowTracker tracker, KeyLookup keyLookup, LostRows lostRows) {
        this.tracker = tracker;
        this.keyLookup = keyLookup;
        this.lostRows = lostRows;
    }

    /** Returns files with the same values, placed in the draft's base, or none if no row is left. */
    List<StagedFile> relocate(Draft draft, StagedFile staged, FillCounts counts) {
        RowTracker.Followed followed = tracker.follow(staged.placements(), draft.base());
        StagedFile.RowKeys keys = staged.keys();
        if (keys != null) {
            return relocateByKey(draft, staged, keys, followed.found(), counts);
        }
        long accounted = size(followed.found());
        for (RowTracker.Loss loss : followed.losses()) {
            counts.lost += lostRows.accept(loss);
            accounted += loss.placement().rows().getLongCardinality();
        }
        counts.skipped += size(staged.placements()) - accounted;
        return placed(staged, followed.found());
    }

    /** A row that is no longer where it was may have been updated, so its key is looked up again. */
    private List<StagedFile> relocateByKey(
            Draft draft, StagedFile staged, StagedFile.RowKeys keys, List<Placement> found, FillCounts counts) {
        List<StagedFile> files = placed(
                staged,
                found.stream()
                        .map(placement -> placement.without(
                                deleted(draft, placement.fragment().fragmentId())))
                        .toList());
        RoaringBitmap missing = staged.placements().isEmpty()
                ? RoaringBitmap.bitmapOfRange(0, staged.file().rows())
                : staged.placedRows();
        files.forEach(kept -> missing.andNot(kept.placedRows()));
        if (missing.isEmpty()) {
            return files;
        }
        // An answer from an earlier attempt is followed on like any placement, if it is newer than these were.
        KeyQuery query = new KeyQuery(staged.file().key(), missing);
        KeyLookup.LookupResult result = lookedUp.get(query);
        if (result == null || (!staged.placements().isEmpty() && result.placed().placedAt() <= staged.placedAt())) {
            result = keyLookup.lookUp(draft, staged, keys, missing);
            lookedUp.put(query, result);
        }
        counts.skipped += result.keysNotFound();
        if (!result.placed().placements().isEmpty()) {
            files.addAll(relocate(draft, result.placed(), counts));
        }
        return files;
    }

    private static List<StagedFile> placed(StagedFile staged, List<Placement> placements) {
        List<Placement> left = placements.stream()
                .filter(placement -> !placement.rows().isEmpty())
                .toList();
        return new ArrayList<>(left.isEmpty() ? List.of() : List.of(staged.withPlacements(left)));
    }

    private static long size(List<Placement> placements) {
        return placements.stream()
                .mapToLong(placement -> placement.rows().getLongCardinality())
                .sum();
    }

    RoaringBitmap deleted(Draft draft, long fragmentId) {
        Manifest base = draft.base();
        Fragment fragment = Objects.requireNonNull(base.fragment(fragmentId));
        return fragment.deletion() == null
                ? new RoaringBitmap()
                : deletionsByKey.computeIfAbsent(
                        fragment.deletion().key(fragmentId),
                        key -> Deletions.read(draft.table(), base.basePaths(), fragment));
    }

    /** Returns the files that looking up keys has read or written. */
    List<String> filesTouched() {
        return lookedUp.values().stream()
                .flatMap(result -> result.placed().storeKeys().stream())
                .toList();
    }
}
