package io.flinklance.internal.table.maintenance;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Names the files that a series of manifests use. An index is named by its directory. What a manifest shares with the
 * one before it may be left out, so that a long history costs little more than reading it.
 */
final class UsedFiles {

    interface UseListener {
        /** @param own false for a file under a base path, which may or may not be this table's directory */
        void used(String key, boolean own);
    }

    private final TableContext table;
    private final UseListener listener;
    private @Nullable Manifest previous;

    UsedFiles(TableContext table, UseListener listener) {
        this.table = table;
        this.listener = listener;
    }

    /** Returns false if another expiry removed the manifest meanwhile. */
    boolean visit(String key, Manifest manifest) {
        try {
            visit(manifest);
            previous = manifest;
            return true;
        } catch (ObjectNotFoundException e) {
            if (table.store().head(key).isPresent()) {
                throw e;
            }
            return false;
        }
    }

    private void visit(Manifest manifest) {
        manifest.transactionKey().ifPresent(key -> listener.used(key, true));
        manifest.indices().forEach(index -> listener.used(index.directory(), index.baseId() == DataFile.NO_BASE));
        ColumnGroups groups = manifest.groups();
        if (groups != null && groups.schemaBase() != null) {
            listener.used(groups.schemaBase().key(), true);
        }
        manifest.fragments().visitPages(key -> {
            listener.used(key, true);
            return true;
        });
        FileResolver allColumns = groups == null ? null : table.resolver(manifest, manifest.schema());
        FileResolver changedColumns = groups == null ? null : visitGroups(manifest, groups);
        for (Fragment fragment : manifest.fragments()) {
            boolean known = previous != null && fragment.equals(previous.fragment(fragment.id()));
            if (!known) {
                use(fragment.rootFiles());
                fragment.lineage().storedKeys().forEach(key -> listener.used(key, true));
                DeletionFile deletion = fragment.deletion();
                if (deletion != null) {
                    listener.used(deletion.key(fragment.id()), deletion.baseId() == DataFile.NO_BASE);
                }
            }
            // Group manifests also list files of removed fragments and replaced columns, which nothing uses.
            FileResolver resolver = known ? changedColumns : allColumns;
            if (resolver != null) {
                use(resolver.filesOf(fragment));
            }
        }
    }

    /** Returns a resolver for the columns whose groups differ from the previous manifest's, if there are any. */
    private @Nullable FileResolver visitGroups(Manifest manifest, ColumnGroups groups) {
        ColumnGroups before = previous == null ? null : previous.groups();
        LanceSchema oldSchema = previous == null ? new LanceSchema(List.of()) : previous.schema();
        if (before != null && before.refs().equals(groups.refs()) && oldSchema.equals(manifest.schema())) {
            return null;
        }
        groups.refs().forEach(group -> table.groupManifests().keysOf(group).forEach(key -> listener.used(key, true)));
        Map<Integer, GroupRef> was = before == null ? Map.of() : before.byColumn();
        Map<Integer, GroupRef> is = groups.byColumn();
        Predicate<LanceField> changed = column -> !Objects.equals(was.get(column.id()), is.get(column.id()))
                || !oldSchema.fieldById(column.id()).equals(Optional.of(column));
        return table.resolver(manifest, manifest.schema().retain(changed));
    }

    private void use(List<DataFile> files) {
        files.forEach(file -> listener.used(file.key(), file.baseId() == DataFile.NO_BASE));
    }
}
