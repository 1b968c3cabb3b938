package io.flinklance.internal.table.lineage;

import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows row addresses from the version in which they were read to a later one. A fragment that is still there needs
 * no history. For one that has gone, a binary search finds the commit that removed it.
 */
public final class RowTracker {
    private static final int KEPT_REWRITES = 2;
    /** After these, an equal fragment id says nothing about the rows. */
    private static final Set<String> REPLACING = Set.of("Overwrite", "Restore", "Unknown");

    /** A fragment that one of these removed has lost its last row. An upsert that adds a column is a Merge. */
    private static final Set<String> DELETING = Set.of("Delete", "Update", "Merge");

    private final TableContext table;
    private final Deque<CompactionMap> recentRewrites = new ArrayDeque<>();
    /** A backfill names one version for hours. */
    private @Nullable Manifest lastReadVersion;

    /** Rows that can no longer be identified, and why. */
    public record Loss(Placement placement, String reason) {}

    /** Where rows are now. A row in neither list was deleted; one that was found may be deleted too. */
    public record Followed(List<Placement> found, List<Loss> losses) {}

    public RowTracker(TableContext table) {
        this.table = table;
    }

    public Followed follow(List<Placement> placements, Manifest target) {
        Followed followed = new Followed(new ArrayList<>(), new ArrayList<>());
        Deque<Placement> open = new ArrayDeque<>(placements);
        while (!open.isEmpty()) {
            Placement placement = open.removeFirst();
            FragmentMark mark = placement.fragment();
            Fragment fragment = target.fragment(mark.fragmentId());
            if (fragment != null && mark.isLookedUp() && mark.isIn(target)) {
                followed.found().add(placement.at(FragmentMark.of(target, fragment)));
                continue;
            }
            try {
                List<Placement> next = mark.isLookedUp() ? step(placement, target) : lookUp(placement, target);
                for (int i = next.size() - 1; i >= 0; i--) {
                    open.addFirst(next.get(i));
                }
            } catch (TrailEnds e) {
                followed.losses().add(new Loss(placement, e.reason));
            }
        }
        return followed;
    }

    private List<Placement> lookUp(Placement placement, Manifest target) throws TrailEnds {
        FragmentMark named = placement.fragment();
        if (named.version() < 1 || named.version() > target.version()) {
            throw new TrailEnds("the table has no version " + named.version());
        }
        Manifest read = lastReadVersion;
        if (read == null || read.version() != named.version()) {
            read = load(named.version());
        }
        if (read == null) {
            throw new TrailEnds("version " + named.version() + " has expired");
        }
        lastReadVersion = read;
        Fragment fragment = read.fragment(named.fragmentId());
        if (fragment == null) {
            throw new TrailEnds("version " + named.version() + " has no fragment " + named.fragmentId());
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
            throw new TrailEnds("that fragment has only " + fragment.physicalRows() + " rows");
        }
        return List.of(inside, outside);
    }

    /** Takes the rows across the commit after which their mark no longer holds. */
    private List<Placement> step(Placement placement, Manifest target) throws TrailEnds {
        FragmentMark mark = placement.fragment();
        try {
            for (CompactionMap rewrite : recentRewrites) {
                if (rewrite.moves(mark)) {
                    return rewrite.move(placement);
                }
            }
            Manifest after = firstVersionWithout(mark, target);
            Manifest before = load(after.version() - 1);
            if (before == null || !mark.isIn(before)) {
                throw new TrailEnds("their fragment is gone, and the versions that tell why have expired");
            }
            return cross(placement, before, after);
        } catch (ObjectNotFoundException e) {
            throw new TrailEnds("a file that tells where they moved has expired (" + e.getMessage() + ")");
        }
    }

    private List<Placement> cross(Placement placement, Manifest before, Manifest after) throws TrailEnds {
        FragmentMark mark = placement.fragment();
        Transaction transaction = table.history().transaction(after).orElse(null);
        String operation = transaction == null ? "Unknown" : transaction.operation();
        if (transaction == null || REPLACING.contains(operation)) {
            throw new TrailEnds("version " + after.version() + " (" + operation + ") replaced their fragment");
        }
        Fragment fragment = after.fragment(mark.fragmentId());
        if (fragment != null && fragment.physicalRows() == mark.physicalRows()) {
            return List.of(placement.at(FragmentMark.of(after, fragment)));
        }
        if (fragment == null && DELETING.contains(operation)) {
            return List.of();
        }
        CompactionMap rewrite = new CompactionMap(table, before, after, transaction.rewriteGroups());
        if (!rewrite.moves(mark)) {
            throw new TrailEnds("version " + after.version() + " (" + operation + ") does not say where they went");
        }
        recentRewrites.addFirst(rewrite);
        if (recentRewrites.size() > KEPT_REWRITES) {
            recentRewrites.removeLast();
        }
        return rewrite.move(placement);
    }

    /** Expiry removes the oldest versions first, so a missing one counts as early. */
    private Manifest firstVersionWithout(FragmentMark mark, Manifest target) {
        long with = mark.version();
        Manifest without = target;
        while (without.version() - with > 1) {
            long middle = (with + without.version()) >>> 1;
            Manifest manifest = load(middle);
            if (manifest == null || mark.isIn(manifest)) {
                with = middle;
            } else {
                without = manifest;
            }
        }
        return without;
    }

    private @Nullable Manifest load(long version) {
        return table.history().tryLoad(table.log().expected(version)).orElse(null);
    }

    private static final class TrailEnds extends Exception {
        private static final long serialVersionUID = 1L;

        private final String reason;

        TrailEnds(String reason) {
            super(reason, null, false, false);
            this.reason = reason;
        }
    }
}
