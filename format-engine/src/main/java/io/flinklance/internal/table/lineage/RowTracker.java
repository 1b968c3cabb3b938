package io.flinklance.internal.table.lineage;

import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.Bisection;
import io.flinklance.internal.table.log.History;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.internal.table.manifest.TransactionKind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Follows row addresses from the version in which they were read to a later one. A fragment that is still there needs
 * no history. For one that has gone, a binary search finds the commit that removed it.
 */
public final class RowTracker {
    private static final int KEPT_COMPACTIONS = 2;

    /** A manifest takes about this much for each fragment that it lists. */
    private static final long BYTES_PER_FRAGMENT = 256;

    /** A fragment that one of these removed has lost its last row. An upsert that adds a column is a Merge. */
    private static final Set<TransactionKind> DELETING =
            Set.of(TransactionKind.DELETE, TransactionKind.UPDATE, TransactionKind.MERGE);

    private final TableContext table;
    private final Deque<CompactionMap> recentCompactions = new ArrayDeque<>();
    /** It is kept because a backfill names one version for hours. */
    private @Nullable Manifest lastReadVersion;

    /** Rows that can no longer be identified, and why. */
    public record Loss(Placement placement, String reason) {}

    /** Where rows are now. A row in neither list was deleted; one that was found may be deleted too. */
    public record Followed(List<Placement> found, List<Loss> losses) {}

    public RowTracker(TableContext table) {
        this.table = table;
    }

    /**
     * Follows several lists at once. It goes through their placements by version and fragment, so that each version and
     * each compaction is looked at once, however the lists interleave.
     */
    public List<Followed> followEach(List<List<Placement>> lists, Manifest target) {
        List<Placement> sorted = lists.stream()
                .flatMap(List::stream)
                .sorted(Comparator.comparingLong(
                                (Placement placement) -> placement.fragment().version())
                        .thenComparingLong(placement -> placement.fragment().fragmentId()))
                .toList();
        long lastRead = lastReadVersion == null ? 0 : lastReadVersion.version();
        Set<Long> toLoad = sorted.stream()
                .map(Placement::fragment)
                .filter(mark -> !mark.isLookedUp())
                .map(FragmentMark::version)
                .filter(version -> version >= 1 && version <= target.version())
                .filter(version -> version != lastRead
                        || version != sorted.get(0).fragment().version())
                .collect(Collectors.toCollection(LinkedHashSet::new));
        IdentityHashMap<Placement, Followed> outcomes = new IdentityHashMap<>();
        try (Ahead<Optional<Manifest>> versions = table.store()
                .overlap()
                .aheadWithin(
                        History.AHEAD_BYTES,
                        version -> estimatedBytes(target),
                        List.copyOf(toLoad).iterator(),
                        version -> Optional.ofNullable(load(version)),
                        unused -> {})) {
            for (Placement placement : sorted) {
                if (toLoad.remove(placement.fragment().version())) {
                    lastReadVersion = versions.next().orElse(null);
                }
                outcomes.put(placement, follow(placement, target));
            }
        }
        List<Followed> results = new ArrayList<>();
        for (List<Placement> placements : lists) {
            Followed all = new Followed(new ArrayList<>(), new ArrayList<>());
            for (Placement placement : placements) {
                Followed one = Objects.requireNonNull(outcomes.get(placement));
                all.found().addAll(one.found());
                all.losses().addAll(one.losses());
            }
            results.add(all);
        }
        return results;
    }

    private Followed follow(Placement start, Manifest target) {
        Followed followed = new Followed(new ArrayList<>(), new ArrayList<>());
        Deque<Placement> open = new ArrayDeque<>(List.of(start));
        while (!open.isEmpty()) {
            Placement placement = open.removeFirst();
            FragmentMark mark = placement.fragment();
            Fragment fragment = target.fragment(mark.fragmentId());
            if (fragment != null && mark.isLookedUp() && mark.isIn(target)) {
                followed.found().add(placement.at(FragmentMark.of(target, fragment)));
                continue;
            }
            try {
                List<Placement> next = mark.isLookedUp() ? advance(placement, target) : lookUp(placement, target);
                for (int i = next.size() - 1; i >= 0; i--) {
                    open.addFirst(next.get(i));
                }
            } catch (LostRowsException e) {
                followed.losses().add(new Loss(placement, String.valueOf(e.getMessage())));
            }
        }
        return followed;
    }

    private List<Placement> lookUp(Placement placement, Manifest target) throws LostRowsException {
        FragmentMark named = placement.fragment();
        if (named.version() < 1 || named.version() > target.version()) {
            throw new LostRowsException("the table has no version " + named.version());
        }
        Manifest read = lastReadVersion;
        if (read == null) {
            throw new LostRowsException("version " + named.version() + " has expired");
        }

        Fragment fragment = find(named.fragmentId(), read, target);
        if (fragment == null) {
            throw new LostRowsException("version " + named.version() + " has no fragment " + named.fragmentId());
        }
        if (placement.offsets().nextValue((int) fragment.physicalRows()) < 0) {
            return List.of(placement.at(FragmentMark.of(read, fragment)));
        }
        // Split, so that only the addresses past the end are lost.
        Placement inside = Placement.empty(named);
        Placement outside = Placement.empty(named);
        placement.forEach((row, offset) ->
                (Integer.toUnsignedLong(offset) < fragment.physicalRows() ? inside : outside).add(row, offset));
        if (inside.rows().isEmpty()) {
            throw new LostRowsException("that fragment has only " + fragment.physicalRows() + " rows");
        }
        return List.of(inside, outside);
    }

    /** Once the pages of the version that was read have expired, a fragment that is still there stands in for its own. */
    private @Nullable Fragment find(long id, Manifest read, Manifest target) throws LostRowsException {
        try {
            return read.fragment(id);
        } catch (ObjectNotFoundException e) {
            if (read.version() == target.version() || !table.history().hasExpired(read)) {
                throw e;
            }
            Fragment same =
                    id <= read.maxFragmentId() && target.hasStableIdsSince(read.version()) ? target.fragment(id) : null;
            if (same == null) {
                throw new LostRowsException("version " + read.version() + " has expired");
            }
            return same;
        }
    }

    /** Takes the rows across the commit after which their mark no longer holds. */
    private List<Placement> advance(Placement placement, Manifest target) throws LostRowsException {
        FragmentMark mark = placement.fragment();
        try {
            for (CompactionMap compaction : recentCompactions) {
                if (compaction.moves(mark)) {
                    return compaction.move(placement);
                }
            }
            Manifest after = firstVersionWithout(mark, target);
            Manifest before = load(after.version() - 1);
            if (before == null || !mark.isIn(before)) {
                throw new LostRowsException("their fragment is gone, and the versions that tell why have expired");
            }
            return cross(placement, new Transition(table, before, after));
        } catch (ObjectNotFoundException e) {
            // The file may be the target's own, and then a newer version can still tell.
            if (table.history().hasExpired(target)) {
                throw e;
            }
            throw new LostRowsException("a file that tells where they moved has expired (" + e.location() + ")");
        }
    }

    private List<Placement> cross(Placement placement, Transition transition) throws LostRowsException {
        FragmentMark mark = placement.fragment();
        Manifest after = transition.after();
        Optional<Transaction> transaction = transition.ofSchemas().transaction();
        String operation = transaction.map(Transaction::operation).orElse("Unknown");
        String commit = "version " + after.version() + " (" + operation + ")";
        Fragment older = Objects.requireNonNull(transition.before().fragment(mark.fragmentId()));
        Fragment newer = after.fragment(mark.fragmentId());
        if (newer != null && transition.isSameFragment(older, newer)) {
            return List.of(placement.at(FragmentMark.of(after, newer)));
        }
        if (!transition.effect().isEdit()) {
            throw new LostRowsException(commit + " replaced their fragment");
        }
        if (newer == null && DELETING.contains(transaction.orElseThrow().kind())) {
            return List.of();
        }
        CompactionMap compaction = new CompactionMap(table, transition);
        if (!compaction.moves(mark)) {
            throw new LostRowsException(commit + " does not say where they went");
        }
        recentCompactions.addFirst(compaction);
        if (recentCompactions.size() > KEPT_COMPACTIONS) {
            recentCompactions.removeLast();
        }
        return compaction.move(placement);
    }

    /** Expiry removes the oldest versions first, so a missing one counts as early. */
    private Manifest firstVersionWithout(FragmentMark mark, Manifest target) {
        long low = mark.version() + 1;
        Manifest without = target;
        try (Bisection<Optional<Manifest>> probes = table.history()
                .bisection(estimatedBytes(target), version -> table.history().tryLoad(version))) {
            while (low < without.version()) {
                Manifest manifest = probes.probeMiddle(low, without.version()).orElse(null);
                if (manifest == null || isEarly(mark, manifest)) {
                    low = Bisection.middle(low, without.version()) + 1;
                } else {
                    without = manifest;
                }
            }
        }
        return without;
    }

    private boolean isEarly(FragmentMark mark, Manifest manifest) {
        try {
            return mark.isIn(manifest);
        } catch (ObjectNotFoundException e) {
            if (!table.history().hasExpired(manifest)) {
                throw e;
            }
            return true;
        }
    }

    private static long estimatedBytes(Manifest manifest) {
        return BYTES_PER_FRAGMENT * manifest.fragments().listed().size();
    }

    private @Nullable Manifest load(long version) {
        return table.history().tryLoad(version).orElse(null);
    }

    private static final class LostRowsException extends Exception {
        private static final long serialVersionUID = 1L;

        LostRowsException(String reason) {
            super(reason, null, false, false);
        }
    }
}
