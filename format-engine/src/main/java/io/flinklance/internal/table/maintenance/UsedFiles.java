package io.flinklance.internal.table.maintenance;

import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.ChangedEntries;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Names the files that a series of manifests use, which may come in any order. An index is named by its directory. What
 * a manifest shares with the one before it is mostly left out, so that a long history costs what changed in it.
 */
final class UsedFiles {
    interface UseListener {
        /** @param own false for a file under a base path, which may or may not be this table's directory */
        void used(String key, boolean own);
    }

    private final TableContext table;
    private final UseListener listener;

    /** All that these pages and group manifests refer to by name has been named too. */
    private final Set<String> opened = new HashSet<>();

    private @Nullable VersionFiles previous;
    private @Nullable VersionFiles baseline;

    UsedFiles(TableContext table, UseListener listener) {
        this.table = table;
        this.listener = listener;
    }

    /** Leaves out each file that belongs to the same fragment in that version, which need not be read whole for it. */
    UsedFiles beyond(String key, Manifest manifest) {
        baseline = new VersionFiles(key, manifest);
        previous = baseline;
        return this;
    }

    /** Lets the series go on from a version, as if the files of its fragments had been named. */
    UsedFiles after(String key, Manifest manifest) {
        previous = new VersionFiles(key, manifest);
        return this;
    }

    /** Returns false once the version given to {@link #beyond} has been found expired, and so no longer counts. */
    boolean hasBaseline() {
        return baseline != null;
    }

    /** Returns false if another expiry removed the manifest meanwhile. */
    boolean visit(String key, Manifest manifest) {
        VersionFiles version = new VersionFiles(key, manifest);
        while (true) {
            try {
                visitMetadata(manifest);
                visitFragments(version);
                previous = version;
                return true;
            } catch (ObjectNotFoundException e) {
                opened.clear();
                if (version.isGone()) {
                    return false;
                } else if (previous != null && previous.isGone()) {
                    previous = null;
                } else if (baseline != null && baseline.isGone()) {
                    baseline = null;
                } else {
                    throw e;
                }
            }
        }
    }

    private void visitMetadata(Manifest manifest) {
        manifest.transactionKey().ifPresent(key -> listener.used(key, true));
        manifest.indices().forEach(index -> listener.used(index.directory(), index.baseId() == DataFile.NO_BASE));
        ColumnGroups groups = manifest.groups();
        if (groups == null) {
            return;
        }
        if (groups.schemaBase() != null) {
            listener.used(groups.schemaBase().key(), true);
        }
        manifest.fragments().visitPages(key -> {
            listener.used(key, true);
            return opened.add(key);
        });
        for (GroupRef group : groups.refs()) {
            if (opened.add(group.path())) {
                table.groupManifests().keysOf(group).forEach(key -> listener.used(key, true));
            }
        }
    }

    /** Group manifests also list files of removed fragments and replaced columns, so only look-ups tell what is used. */
    private void visitFragments(VersionFiles version) {
        Manifest manifest = version.manifest;
        FragmentSet fragments = manifest.fragments();
        if (previous == null) {
            fragments.forEach(fragment -> version.name(fragment, listenerFor(fragment)));
            return;
        }
        Manifest before = previous.manifest;
        version.shareResolverOf(previous);
        fragments
                .withIds(fragments.idsThatMayDiffer(before.fragments()))
                .filter(fragment -> !fragment.equals(before.fragment(fragment.id())))
                .forEach(fragment -> version.name(fragment, listenerFor(fragment)));
        ChangedEntries changed = ChangedEntries.of(table.groupManifests(), manifest, before);
        if (!changed.fragmentIds().isEmpty()) {
            FileResolver resolver = table.resolver(manifest, changed.columns());
            fragments
                    .withIds(changed.fragmentIds())
                    .forEach(fragment -> name(resolver.filesOf(fragment), listenerFor(fragment)));
        }
    }

    private UseListener listenerFor(Fragment fragment) {
        Fragment namesake = baseline == null ? null : baseline.manifest.fragment(fragment.id());
        if (baseline == null || namesake == null) {
            return listener;
        }
        Set<String> leftOut = new HashSet<>();
        baseline.name(namesake, (key, own) -> leftOut.add(key));
        return (key, own) -> {
            if (!leftOut.contains(key)) {
                listener.used(key, own);
            }
        };
    }

    private static void name(List<DataFile> files, UseListener target) {
        files.forEach(file -> target.used(file.key(), file.baseId() == DataFile.NO_BASE));
    }

    /** Names the files of one version's fragments. */
    private final class VersionFiles {
        private final String key;
        private final Manifest manifest;
        private @Nullable FileResolver resolver;

        VersionFiles(String key, Manifest manifest) {
            this.key = key;
            this.manifest = manifest;
        }

        boolean isGone() {
            return table.store().head(key).isEmpty();
        }

        /** Making a resolver costs in proportion to the columns, and most commits leave it valid. */
        void shareResolverOf(VersionFiles other) {
            ColumnGroups groups = manifest.groups();
            ColumnGroups others = other.manifest.groups();
            if (groups != null
                    && others != null
                    && groups.refs().equals(others.refs())
                    && manifest.schema().equals(other.manifest.schema())) {
                resolver = other.resolver;
            }
        }

        void name(Fragment fragment, UseListener target) {
            fragment.lineage().storedKeys().forEach(stored -> target.used(stored, true));
            DeletionFile deletion = fragment.deletion();
            if (deletion != null) {
                target.used(deletion.key(fragment.id()), deletion.baseId() == DataFile.NO_BASE);
            }
            UsedFiles.name(fragment.rootFiles(), target);
            if (manifest.groups() != null) {
                if (resolver == null) {
                    resolver = table.resolver(manifest, manifest.schema());
                }
                UsedFiles.name(resolver.filesOf(fragment), target);
            }
        }
    }
}
