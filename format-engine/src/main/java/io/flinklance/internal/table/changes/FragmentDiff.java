package io.flinklance.internal.table.changes;

import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How the fragments of two versions relate, from their manifests. Only compaction is taken from the transaction, since
 * other operation types mislead.
 */
final class FragmentDiff {
    /** @param index the fragment's place in its manifest */
    record Listed(int index, Fragment fragment, @Nullable DeletionFile listedIn, long maxRows) {
        static Listed whole(int index, Fragment fragment) {
            return new Listed(index, fragment, null, fragment.liveRows());
        }
    }

    /** @param index the place in the newer manifest */
    record Kept(int index, Fragment before, Fragment after) {}

    /** Rows that only the older version has, as it has them. */
    final List<Listed> removed = new ArrayList<>();
    /** Rows that only the newer version has. */
    final List<Listed> added = new ArrayList<>();

    final List<Kept> kept = new ArrayList<>();

    static FragmentDiff ofWhole(Manifest manifest) {
        FragmentDiff diff = new FragmentDiff();
        for (Fragment fragment : manifest.fragments()) {
            diff.added.add(Listed.whole(diff.added.size(), fragment));
        }
        return diff;
    }

    static FragmentDiff of(Step step) {
        FragmentDiff diff = new FragmentDiff();
        step.before
                .fragments()
                .diff(
                        step.after.fragments(),
                        (before, after) -> isSame(step, before, after),
                        new FragmentSet.DiffListener() {
                            @Override
                            public void removed(int position, Fragment fragment) {
                                diff.removed.add(Listed.whole(position, fragment));
                            }

                            @Override
                            public void kept(int olderPosition, Fragment before, int newerPosition, Fragment after) {
                                diff.keep(step, olderPosition, new Kept(newerPosition, before, after));
                            }

                            @Override
                            public void added(int position, Fragment fragment) {
                                diff.added.add(Listed.whole(position, fragment));
                            }
                        });
        if (!diff.removed.isEmpty()) {
            step.transaction().ifPresent(transaction -> diff.dropCompacted(transaction.rewriteGroups()));
        }
        diff.removed.removeIf(rows -> rows.maxRows() == 0);
        diff.added.removeIf(rows -> rows.maxRows() == 0);
        diff.added.sort(Comparator.comparingInt(Listed::index));
        diff.kept.sort(Comparator.comparingInt(Kept::index));
        return diff;
    }

    /** Older writers use fragment ids again after an overwrite or a restore. */
    private static boolean isSame(Step step, Fragment before, Fragment after) {
        if (before.physicalRows() != after.physicalRows()) {
            return false;
        }
        if (step.before.groups() != null || step.after.groups() != null) {
            // Files may be in a group, but only this project writes such versions, and it reuses no id.
            return true;
        }
        return sharesAFile(before, after) || step.isEdit();
    }

    private static boolean sharesAFile(Fragment one, Fragment other) {
        for (DataFile file : one.rootFiles()) {
            for (DataFile otherFile : other.rootFiles()) {
                if (file.isSameFileAs(otherFile)) {
                    return true;
                }
            }
        }
        return false;
    }

    private void keep(Step step, int olderIndex, Kept pair) {
        kept.add(pair);
        Fragment before = pair.before();
        Fragment after = pair.after();
        if (Objects.equals(before.deletion(), after.deletion())) {
            return;
        }
        long growth = after.deletedRows() - before.deletedRows();
        if (growth > 0 && step.isEdit()) {
            removed.add(new Listed(olderIndex, before, after.deletion(), growth));
        } else {
            // A restore can bring deleted rows back.
            removed.add(new Listed(olderIndex, before, after.deletion(), after.deletedRows()));
            added.add(new Listed(pair.index(), after, before.deletion(), before.deletedRows()));
        }
    }

    private void dropCompacted(List<Transaction.RewriteGroup> groups) {
        if (groups.isEmpty()) {
            return;
        }
        Map<String, Listed> gone = byName(removed);
        Map<String, Listed> made = byName(added);
        Set<Listed> compacted = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Transaction.RewriteGroup group : groups) {
            List<Listed> before = take(gone, group.before());
            List<Listed> after = take(made, group.after());
            if (before.size() == group.before().size()
                    && after.size() == group.after().size()
                    && maxRows(before) == maxRows(after)) {
                compacted.addAll(before);
                compacted.addAll(after);
            }
        }
        removed.removeIf(compacted::contains);
        added.removeIf(compacted::contains);
    }

    /** A transaction may list a fragment without its files, or with 0 for an id that the commit assigned. */
    private static Map<String, Listed> byName(List<Listed> listed) {
        Map<String, Listed> named = new HashMap<>();
        for (Listed rows : listed) {
            if (rows.listedIn() == null) {
                named.put(nameOf(rows.fragment().id(), rows.fragment()), rows);
                named.put("#" + rows.fragment().id(), rows);
                named.putIfAbsent(nameOf(0, rows.fragment()), rows);
            }
        }
        return named;
    }

    private static String nameOf(long id, Fragment fragment) {
        List<DataFile> files = fragment.rootFiles();
        return files.isEmpty() ? "#" + fragment.id() : id + "/" + files.get(0).path();
    }

    private static List<Listed> take(Map<String, Listed> named, List<Fragment> fragments) {
        return fragments.stream()
                .map(fragment -> named.remove(nameOf(fragment.id(), fragment)))
                .filter(Objects::nonNull)
                .toList();
    }

    static long maxRows(List<Listed> listed) {
        return listed.stream().mapToLong(Listed::maxRows).sum();
    }
}
