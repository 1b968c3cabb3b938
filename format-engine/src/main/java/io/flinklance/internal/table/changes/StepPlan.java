package io.flinklance.internal.table.changes;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.model.ChangeCommit;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.lineage.CommitEffect;
import io.flinklance.internal.table.lineage.FollowedColumns;
import io.flinklance.internal.table.lineage.FragmentDiff;
import io.flinklance.internal.table.lineage.Transition;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowIdCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The changes of one version, in order and made on demand. Each has a rank that depends on the two manifests alone, so
 * planning can resume from a rank with other options.
 */
final class StepPlan {
    /** Matching moved rows takes about 50 bytes for each removed one, and all their fragments go in one change. */
    private static final long MAX_MATCHED_ROWS = 1 << 20;

    private static final int MAX_MATCHED_FRAGMENTS = 2_000;
    private static final int PHASE_SHIFT = 60;
    private static final int INDEX_SHIFT = 32;
    private static final long OFFSET_MASK = (1L << INDEX_SHIFT) - 1;

    private enum Phase {
        OLD_KEYS,
        REMOVED,
        REWRITTEN,
        ADDED
    }

    private record Unit(long rank, long rows, Supplier<Change> change) {}

    /** @param nextRank where to go on after this change, or 0 if nothing follows it */
    record Ranked(Change change, long nextRank) {}

    private final ChangeRequest request;
    private final ChangeCommit commit;
    private final List<Unit> units = new ArrayList<>();
    private boolean indivisible;

    private StepPlan(ChangeRequest request, long base, Manifest manifest) {
        this.request = request;
        this.commit =
                new ChangeCommit(base, manifest.version(), manifest.timestamp().toEpochMilli());
    }

    static StepPlan ofWhole(TableContext table, ChangeRequest request, Manifest manifest, LanceSchema columns) {
        StepPlan plan = new StepPlan(request, 0, manifest);
        plan.addRows(
                Phase.ADDED, FragmentDiff.ofFullScan(manifest).added, new FragmentViews(table, manifest, columns), 0);
        return plan;
    }

    /** @param resumed part of the step is out already, so its rows cannot be matched as a whole */
    static StepPlan of(
            TableContext table,
            ChangeRequest request,
            Transition transition,
            LanceSchema was,
            LanceSchema is,
            boolean resumed) {
        StepPlan plan = new StepPlan(request, transition.before().version(), transition.after());
        FragmentDiff diff = FragmentDiff.of(transition);
        FragmentViews before = new FragmentViews(table, transition.before(), was);
        FragmentViews after = new FragmentViews(table, transition.after(), is);
        if (request.mode() == ChangeMode.APPEND_IGNORE_CHANGES) {
            plan.addRows(
                    Phase.ADDED,
                    diff.added,
                    after,
                    firstNewRowId(transition, diff, request.settingNames().mode()));
            return plan;
        }
        List<FragmentDiff.KeptFragment> rewritten = rewritten(table, request, transition, diff, was, is);
        List<String> key = is.names().containsAll(request.key()) ? request.key() : List.of();
        plan.addRewritten(Phase.OLD_KEYS, rewritten, before, after, key);
        boolean identified = request.matchesMovedRows()
                && (!key.isEmpty()
                        || (transition.before().hasStableRowIds()
                                && transition.after().hasStableRowIds()));
        plan.indivisible = identified && !resumed && plan.units.isEmpty() && isMatchable(diff, rewritten.size());
        if (plan.indivisible) {
            plan.addMoved(diff, before, after, key);
        } else {
            plan.addRows(Phase.REMOVED, diff.removed, before, 0);
        }
        plan.addRewritten(Phase.REWRITTEN, rewritten, before, after, key);
        if (!plan.indivisible) {
            plan.addRows(Phase.ADDED, diff.added, after, 0);
        }
        if (request.mode() == ChangeMode.APPEND) {
            plan.requireOnlyInsertions(table, transition);
        }
        return plan;
    }

    private static boolean isMatchable(FragmentDiff diff, int rewritten) {
        return !diff.removed.isEmpty()
                && !diff.added.isEmpty()
                && diff.removed.size() + diff.added.size() + rewritten <= MAX_MATCHED_FRAGMENTS
                && FragmentDiff.maxRows(diff.removed) <= MAX_MATCHED_ROWS;
    }

    /** Rows with lower stable ids are old ones that moved. 0 where nothing tells old rows from new. */
    private static long firstNewRowId(Transition transition, FragmentDiff diff, String modeName) {
        if (!transition.before().hasStableRowIds() || !transition.after().hasStableRowIds()) {
            if (transition.isGap()
                    && !diff.added.isEmpty()
                    && diff.removed.stream().anyMatch(rows -> rows.listedIn() == null)) {
                throw new VersionNotFoundException(
                        transition.describe() + " replaced fragments, so new rows cannot be told"
                                + " from compacted ones. Set " + modeName + " = 'full', or start again without state.");
            }
            return 0;
        }
        long next = transition.before().header().nextRowId();
        boolean allNew = diff.removed.isEmpty()
                && transition.after().header().nextRowId() - next == FragmentDiff.maxRows(diff.added);
        if (allNew || transition.effect() == CommitEffect.OVERWRITE) {
            return 0;
        }
        return transition.isGap() ? firstRowIdCreatedIn(transition, diff, next, modeName) : next;
    }

    /** A restore by Lance 7 winds the row ids back, which across a gap shows only in the rows' creation versions. */
    private static long firstRowIdCreatedIn(Transition gap, FragmentDiff diff, long next, String modeName) {
        long firstNew = next;
        long lastOld = -1;
        for (FragmentDiff.FragmentRows rows : diff.added) {
            long[] ids = RowIdCodec.rowIds(rows.fragment());
            long[] createdAt = RowIdCodec.createdAt(rows.fragment());
            for (int row = 0; row < ids.length; row++) {
                if (createdAt[row] > gap.before().version()) {
                    firstNew = Math.min(firstNew, ids[row]);
                } else if (ids[row] < next) {
                    lastOld = Math.max(lastOld, ids[row]);
                }
            }
        }
        if (lastOld >= firstNew) {
            throw new VersionNotFoundException(gap.describe() + " used stable row ids again, so new rows cannot be told"
                    + " from old ones. Set " + modeName + " = 'full', or start again without state.");
        }
        return firstNew;
    }

    /** The kept fragments in which a projected column has another file. */
    private static List<FragmentDiff.KeptFragment> rewritten(
            TableContext table,
            ChangeRequest request,
            Transition transition,
            FragmentDiff diff,
            LanceSchema was,
            LanceSchema is) {
        boolean newColumnsCount = request.mode() == ChangeMode.FULL || request.columns() instanceof ColumnChoice.Named;
        Set<LanceField> inChangedGroup = Collections.newSetFromMap(new IdentityHashMap<>());
        inChangedGroup.addAll(FileResolver.columnsThatMayDiffer(transition.before(), transition.after(), is));
        List<String> suspects = is.fields().stream()
                .filter(column -> {
                    LanceField older = was.requireField(column.name());
                    return Arrays.equals(older.allIds(), column.allIds())
                            ? inChangedGroup.contains(column)
                            : newColumnsCount || !FollowedColumns.isAbsent(older);
                })
                .map(LanceField::name)
                .toList();
        if (suspects.isEmpty()) {
            return List.of();
        }
        LanceSchema newer = is.select(suspects);
        boolean sameIds = suspects.stream()
                .allMatch(name -> Arrays.equals(
                        was.requireField(name).allIds(), is.requireField(name).allIds()));
        FragmentViews before = new FragmentViews(table, transition.before(), sameIds ? newer : was.select(suspects));
        FragmentViews after = new FragmentViews(table, transition.after(), newer);
        boolean rootTells = sameIds
                && Stream.of(transition.before(), transition.after()).noneMatch(side -> anyGrouped(side, newer));
        return diff.kept.stream()
                .filter(pair -> !rootTells
                        || !pair.before().rootFiles().equals(pair.after().rootFiles()))
                .filter(pair -> !before.of(pair.before(), false).hasSameFiles(after.of(pair.after(), false), suspects))
                .toList();
    }

    private static boolean anyGrouped(Manifest manifest, LanceSchema columns) {
        ColumnGroups groups = manifest.groups();
        return groups != null
                && !Collections.disjoint(
                        groups.byColumn().keySet(),
                        columns.fields().stream().map(LanceField::id).toList());
    }

    private void addRows(Phase phase, List<FragmentDiff.FragmentRows> listed, FragmentViews views, long minRowId) {
        boolean rowIds = request.rowIds() || minRowId > 0;
        for (FragmentDiff.FragmentRows rows : listed) {
            Supplier<Change> change =
                    () -> new Change.Rows(commit, phase == Phase.ADDED, range(views, rows, rowIds), minRowId);
            if (rows.maxRows() > 0) {
                units.add(new Unit(rank(phase, rows.position()), rows.fragment().physicalRows(), change));
            }
        }
    }

    private void addRewritten(
            Phase phase,
            List<FragmentDiff.KeptFragment> pairs,
            FragmentViews before,
            FragmentViews after,
            List<String> key) {
        boolean oldKeysOnly = phase == Phase.OLD_KEYS;
        for (FragmentDiff.KeptFragment pair : pairs) {
            Supplier<RowRange> older = () -> RowRange.allOf(before.of(pair.before(), request.rowIds()), null);
            Supplier<RowRange> newer = () -> RowRange.allOf(after.of(pair.after(), request.rowIds()), null);
            if (!oldKeysOnly
                    || (!key.isEmpty()
                            && !older.get().view().hasSameFiles(newer.get().view(), key))) {
                units.add(new Unit(
                        rank(phase, pair.position()),
                        pair.after().physicalRows(),
                        () -> new Change.Rewritten(commit, older.get(), newer.get(), key, oldKeysOnly)));
            }
        }
    }

    private void addMoved(FragmentDiff diff, FragmentViews before, FragmentViews after, List<String> key) {
        boolean rowIds = request.rowIds() || key.isEmpty();
        Change moved = new Change.Moved(
                commit,
                diff.removed.stream().map(rows -> range(before, rows, rowIds)).toList(),
                diff.added.stream().map(rows -> range(after, rows, rowIds)).toList(),
                key);
        units.add(new Unit(rank(Phase.REMOVED, 0), 1, () -> moved));
    }

    private static RowRange range(FragmentViews views, FragmentDiff.FragmentRows rows, boolean rowIds) {
        return RowRange.allOf(views.of(rows.fragment(), rowIds), rows.listedIn());
    }

    private static long rank(Phase phase, int index) {
        return (long) phase.ordinal() << PHASE_SHIFT | (long) index << INDEX_SHIFT;
    }

    /** Files and deletion vectors can change while the projected values stay, so this looks at the rows. */
    private void requireOnlyInsertions(TableContext table, Transition transition) {
        for (Unit unit : units) {
            if (unit.rank() < rank(Phase.ADDED, 0)
                    && ChangeReader.retractsAny(table, unit.change().get())) {
                throw new UnsupportedFeatureException(transition.describe() + " changed or removed rows, which "
                        + request.settingNames().mode()
                        + " = 'append' cannot emit. Use 'full' to emit such changes, or 'append-ignore-changes' to pass"
                        + " over them.");
            }
        }
        units.removeIf(
                unit -> unit.rank() < rank(Phase.ADDED, 0) && !(unit.change().get() instanceof Change.Moved));
    }

    /** Whether all of the step must be taken at once. */
    boolean isIndivisible() {
        return indivisible;
    }

    /** The first change at or after the rank, or null. */
    @Nullable
    Ranked at(long rank) {
        int place = firstEndingAfter(rank);
        if (place == units.size()) {
            return null;
        }
        Unit unit = units.get(place);
        Change change = unit.change().get();
        long from = rank > unit.rank() ? rank & OFFSET_MASK : 0;
        long to = change instanceof Change.Moved ? unit.rows() : endOfPiece(change, from, unit.rows());
        boolean last = to == unit.rows() && place == units.size() - 1;
        return new Ranked(cut(change, from, to), last ? 0 : unit.rank() + to);
    }

    private int firstEndingAfter(long rank) {
        int low = 0;
        int high = units.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (units.get(middle).rank() + units.get(middle).rows() <= rank) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** Cuts what is left of a fragment into equal pieces. */
    private long endOfPiece(Change change, long from, long rows) {
        double bytesLeft = (double) change.estimatedBytes() * (rows - from) / rows;
        long pieces = Math.max(1, (long) Math.ceil(bytesLeft / request.maxChangeBytes()));
        return from + Math.max(1, (rows - from) / pieces);
    }

    private static Change cut(Change change, long from, long to) {
        if (change instanceof Change.Rows rows) {
            return new Change.Rows(rows.commit(), rows.inserted(), rows.range().cut(from, to), rows.minRowId());
        }
        if (change instanceof Change.Rewritten rows) {
            return new Change.Rewritten(
                    rows.commit(),
                    rows.before().cut(from, to),
                    rows.after().cut(from, to),
                    rows.key(),
                    rows.oldKeysOnly());
        }
        return change;
    }
}
