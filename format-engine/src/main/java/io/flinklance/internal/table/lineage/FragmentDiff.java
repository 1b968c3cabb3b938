package io.flinklance.internal.table.lineage;

import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction.RewriteGroup;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a transition removed, added and kept, by fragment. The manifests decide. Only compaction is taken from
 * the transaction, since its other operation types mislead.
 */
public final class FragmentDiff {
    /**
     * Rows that only one of the versions has.
     *
     * @param position the fragment's place in its manifest
     * @param listedIn the other version's deletion file if the rows are those that it lists; null for all live rows
     */
    public record FragmentRows(
            int position, Fragment fragment, @Nullable DeletionFile listedIn, long maxRows) {
        static FragmentRows allLive(int position, Fragment fragment) {
            return new FragmentRows(position, fragment, null, fragment.liveRows());
        }
    }

    /** @param position the fragment's place in the newer manifest */
    public record KeptFragment(int position, Fragment before, Fragment after) {}

    public final List<FragmentRows> removed = new ArrayList<>();
    public final List<FragmentRows> added = new ArrayList<>();
    public final List<KeptFragment> kept = new ArrayList<>();

    /** Compares a version with an empty table. */
    public static FragmentDiff ofFullScan(Manifest manifest) {
        FragmentDiff diff = new FragmentDiff();
        manifest.fragments().forEach(fragment -> diff.added.add(FragmentRows.allLive(diff.added.size(), fragment)));
        return diff;
    }

    public static FragmentDiff of(Transition transition) {
        FragmentDiff diff = new FragmentDiff();
        FragmentSet.DiffListener listener = new FragmentSet.DiffListener() {
            @Override
            public void removed(int olderPosition, Fragment fragment) {
                diff.removed.add(FragmentRows.allLive(olderPosition, fragment));
            }

            @Override
            public void kept(int olderPosition, Fragment before, int newerPosition, Fragment after) {
                diff.kept.add(new KeptFragment(newerPosition, before, after));
                if (Objects.equals(before.deletion(), after.deletion())) {
                    return;
                }
                long growth = after.deletedRows() - before.deletedRows();
                if (growth > 0 && transition.effect().isEdit()) {
                    diff.removed.add(new FragmentRows(olderPosition, before, after.deletion(), growth));
                } else {
                    // A restore can bring deleted rows back.
                    diff.removed.add(new FragmentRows(olderPosition, before, after.deletion(), after.deletedRows()));
                    diff.added.add(new FragmentRows(newerPosition, after, before.deletion(), before.deletedRows()));
                }
            }

            @Override
            public void added(int newerPosition, Fragment fragment) {
                diff.added.add(FragmentRows.allLive(newerPosition, fragment));
            }
        };
        transition.before().fragments().diff(transition.after().fragments(), transition::isSameFragment, listener);
        Set<Fragment> compacted = Collections.newSetFromMap(new IdentityHashMap<>());
        if (!diff.removed.isEmpty()) {
            for (RewriteGroup compaction : transition.compactions()) {
                compacted.addAll(compaction.before());
                compacted.addAll(compaction.after());
            }
        }
        diff.removed.removeIf(rows -> rows.maxRows() == 0 || compacted.contains(rows.fragment()));
        diff.added.removeIf(rows -> rows.maxRows() == 0 || compacted.contains(rows.fragment()));
        diff.added.sort(Comparator.comparingInt(FragmentRows::position));
        diff.kept.sort(Comparator.comparingInt(KeptFragment::position));
        return diff;
    }

    public static long maxRows(List<FragmentRows> rows) {
        return rows.stream().mapToLong(FragmentRows::maxRows).sum();
    }
}
