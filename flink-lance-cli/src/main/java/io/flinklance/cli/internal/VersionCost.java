package io.flinklance.cli.internal;

import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.LazySnapshot;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.table.Snapshot;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What one version's commit wrote, measured on the store.
 *
 * @param operation {@code Unknown} if the writer recorded none
 * @param metadataBytes the manifest, the transaction file and the new group manifests
 */
public record VersionCost(String operation, long metadataBytes, int groupsWritten) {

    public static VersionCost of(TableContext table, Snapshot snapshot) {
        Manifest manifest = LazySnapshot.manifestOf(snapshot);
        Optional<Transaction> transaction = table.history().transaction(manifest);
        String operation = transaction.map(Transaction::operation).orElse("Unknown");
        Set<String> groups = operation.equals("Restore") ? Set.of() : newGroupKeys(table, manifest, transaction);
        long bytes = Stream.concat(manifest.transactionKey().stream(), groups.stream())
                .flatMap(key -> table.store().head(key).stream())
                .mapToLong(ObjectInfo::size)
                .sum();
        return new VersionCost(operation, snapshot.manifestSize() + bytes, groups.size());
    }

    private static Set<String> newGroupKeys(TableContext table, Manifest manifest, Optional<Transaction> transaction) {
        Set<String> keys = groupKeys(manifest);
        if (keys.isEmpty() || manifest.version() == 1) {
            return keys;
        }
        Optional<Manifest> before = table.log().find(manifest.version() - 1).flatMap(table.history()::tryLoad);
        if (before.isPresent()) {
            keys.removeAll(groupKeys(before.get()));
        } else {
            keys.retainAll(transaction.stream()
                    .flatMap(recorded -> recorded.record().getGroupDelta().getNewOrChangedGroupsList().stream())
                    .map(changed -> changed.getPath())
                    .toList());
        }
        return keys;
    }

    private static Set<String> groupKeys(Manifest manifest) {
        Set<String> keys = new HashSet<>();
        ColumnGroups groups = manifest.groups();
        if (groups != null) {
            groups.refs().stream()
                    .map(GroupRef::path)
                    .filter(path -> !path.isEmpty())
                    .forEach(keys::add);
        }
        return keys;
    }
}
