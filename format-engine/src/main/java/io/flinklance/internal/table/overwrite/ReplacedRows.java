package io.flinklance.internal.table.overwrite;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.lineage.CompactionMap;
import io.flinklance.internal.table.lineage.Transition;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.internal.table.manifest.TransactionKind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.roaringbitmap.RoaringBitmap;

/**
 * The rows of one version, followed through later ones for as long as nothing but compaction touches them. It compares
 * manifests, so it does not matter who made a change. If the store fails, advancing can be tried again.
 */
final class ReplacedRows {
    /** After these, the table's rows are not those of the version before, whatever the fragments' ids say. */
    private static final Set<TransactionKind> REPLACING = Set.of(TransactionKind.OVERWRITE, TransactionKind.RESTORE);

    /** The followed rows in one fragment, which may include deleted ones, and the files that it had when they came. */
    private record RowsInFragment(RoaringBitmap offsets, List<DataFile> files) {}

    private final TableContext table;
    private final Map<Long, RowsInFragment> places = new HashMap<>();
    private Manifest current;

    ReplacedRows(TableContext table, Manifest start) {
        this.table = table;
        this.current = start;
        FileResolver files = table.resolver(start, start.schema());
        for (Fragment fragment : start.fragments()) {
            RoaringBitmap all = RoaringBitmap.bitmapOfRange(0, fragment.physicalRows());
            places.put(fragment.id(), new RowsInFragment(all, files.filesOf(fragment)));
        }
    }

    /** The offsets of the rows in a fragment of the version last advanced to. */
    RoaringBitmap offsetsIn(long fragmentId) {
        RowsInFragment place = places.get(fragmentId);
        return place == null ? new RoaringBitmap() : place.offsets();
    }

    void advanceTo(Manifest target) throws LaterChange {
        if (target.version() < current.version()) {
            throw new LaterChange("the table has been made anew");
        }
        for (long version = current.version() + 1; version <= target.version(); version++) {
            Manifest next = version == target.version()
                    ? target
                    : table.history().tryLoad(version).orElse(null);
            if (next != null) {
                cross(new Transition(table, current, next));
                current = next;
            }
        }
        requireSameValues(places.keySet());
    }

    private void cross(Transition transition) throws LaterChange {
        Manifest next = transition.after();
        Optional<Transaction> last = table.history().transaction(next);
        String commit = transition.isGap()
                ? "versions " + (current.version() + 1) + " to " + next.version() + ", which have partly expired,"
                : "version " + next.version()
                        + last.map(known -> " (" + known.operation() + ")").orElse("");
        if (last.map(Transaction::kind).filter(REPLACING::contains).isPresent()) {
            throw new LaterChange(commit + " replaced the table's rows");
        }
        Optional<LanceField> changed = transition.firstChangedColumn();
        if (changed.isPresent()) {
            throw new LaterChange(commit + " dropped, renamed or retyped the column '"
                    + changed.get().name() + "'");
        }
        List<Long> gone = new ArrayList<>();
        for (long id : places.keySet()) {
            Fragment after = next.fragment(id);
            if (after == null || !transition.isSameFragment(fragment(id), after)) {
                gone.add(id);
            } else if (losesRows(fragment(id), next, after)) {
                throw new LaterChange(commit + " deleted or updated some of those rows");
            }
        }
        if (!gone.isEmpty()) {
            followCompaction(gone, transition, commit);
        }
        if (!transition.isGap()
                && last.filter(known -> known.layoutOperation().equals("Fold")).isPresent()) {
            followFold(next);
        }
    }

    /** A fold gives columns with overlays other files for the same values. */
    private void followFold(Manifest next) throws LaterChange {
        List<Long> overlaid = places.entrySet().stream()
                .filter(place -> place.getValue().files().stream().anyMatch(file -> file.level() > 0))
                .map(Map.Entry::getKey)
                .toList();
        requireSameValues(overlaid);
        FileResolver files = table.resolver(next, next.schema());
        for (long id : overlaid) {
            places.put(id, new RowsInFragment(offsetsIn(id), files.filesOf(Objects.requireNonNull(next.fragment(id)))));
        }
    }

    private boolean losesRows(Fragment before, Manifest next, Fragment after) {
        if (Objects.equals(before.deletion(), after.deletion())) {
            return false;
        }
        RoaringBitmap changed = RoaringBitmap.xor(
                Deletions.read(table, current.basePaths(), before), Deletions.read(table, next.basePaths(), after));
        return RoaringBitmap.intersects(changed, offsetsIn(before.id()));
    }

    private void followCompaction(List<Long> gone, Transition transition, String commit) throws LaterChange {
        Manifest next = transition.after();
        CompactionMap compaction = new CompactionMap(table, transition);
        Map<Long, RoaringBitmap> moved = new HashMap<>();
        for (long id : gone) {
            RoaringBitmap live =
                    RoaringBitmap.andNot(offsetsIn(id), Deletions.read(table, current.basePaths(), fragment(id)));
            if (!live.isEmpty()) {
                compaction
                        .move(fragment(id), live)
                        .orElseThrow(() -> new LaterChange(commit + " deleted or updated some of those rows"))
                        .forEach((to, offsets) -> moved.merge(to, offsets, (a, b) -> RoaringBitmap.or(a, b)));
            }
        }
        requireSameValues(gone);
        FileResolver files = table.resolver(next, next.schema());
        Map<Long, RowsInFragment> arrived = new HashMap<>();
        moved.forEach((id, offsets) ->
                arrived.put(id, new RowsInFragment(offsets, files.filesOf(Objects.requireNonNull(next.fragment(id))))));
        gone.forEach(places::remove);
        places.putAll(arrived);
    }

    /** Files are compared only when a fragment goes and at the end, since that may load every group's manifest. */
    private void requireSameValues(Collection<Long> fragmentIds) throws LaterChange {
        FileResolver files = table.resolver(current, current.schema());
        for (long id : fragmentIds) {
            if (!files.filesOf(fragment(id))
                    .equals(Objects.requireNonNull(places.get(id)).files())) {
                throw new LaterChange(
                        "a version up to " + current.version() + " filled or updated a column of those rows");
            }
        }
    }

    private Fragment fragment(long id) {
        return Objects.requireNonNull(current.fragment(id));
    }
}
