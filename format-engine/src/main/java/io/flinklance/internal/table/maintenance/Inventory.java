package io.flinklance.internal.table.maintenance;

import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.IndexEntry;
import io.flinklance.internal.table.manifest.PageSource;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.internal.table.mutate.Staging;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The objects in a table's directory that expiry may remove, under the names that {@link UsedFiles} gives them. Whatever
 * is not recognised as a table's own kind of file is left out, and so is never removed.
 */
final class Inventory {
    private static final List<String> TREES = List.of(
            DataFile.DIRECTORY,
            DeletionFile.DIRECTORY,
            Transaction.DIRECTORY,
            GroupRef.DIRECTORY,
            PageSource.DIRECTORY,
            IndexEntry.DIRECTORY,
            Staging.DIRECTORY,
            Pins.DIRECTORY);
    private static final List<String> WITH_TEMPORARY_FILES = List.of(
            "",
            ManifestNaming.DIRECTORY,
            Tags.DIRECTORY,
            Consumers.DIRECTORY,
            PublishedView.DIRECTORY,
            ExpiryJournal.DIRECTORY);
    private static final Pattern FILE = Pattern.compile("data/[^/]+\\.lance|_deletions/[^/]+\\.(arrow|bin)"
            + "|_transactions/[^/]+\\.txn|_column_manifests/group_\\d+/[^/]+\\.manifest"
            + "|_pages/[^/]+\\.(page|schema|rows)|_staging/.+|_pins/[^/]+\\.json");
    private static final Pattern INDEX_PART = Pattern.compile("(_indices/[^/]+)/.+");
    private static final Pattern BLOB = Pattern.compile("(data/[^/]+)/[^/]+\\.blob");

    private final Map<String, List<ObjectInfo>> objects = new HashMap<>();

    Inventory(ObjectStore store) {
        TREES.forEach(tree -> ObjectStores.listTree(store, tree).forEach(this::add));
        WITH_TEMPORARY_FILES.forEach(directory -> store.list(directory).forEach(this::add));
    }

    /** Returns whether a name from a manifest or journal is of a kind that expiry may remove. */
    static boolean isRemovable(String name) {
        return FILE.matcher(name).matches() || isIndex(name);
    }

    static boolean isIndex(String name) {
        return name.startsWith(IndexEntry.DIRECTORY + "/");
    }

    /** Returns the names all of whose objects are at least this old. */
    Stream<String> olderThan(Duration age) {
        return objects.entrySet().stream()
                .filter(entry -> entry.getValue().stream().allMatch(object -> Ages.exceeds(object.modified(), age)))
                .map(Map.Entry::getKey);
    }

    List<ObjectInfo> objectsOf(Set<String> names) {
        return names.stream()
                .flatMap(name -> objects.getOrDefault(name, List.of()).stream())
                .toList();
    }

    private void add(ObjectInfo object) {
        Matcher index = INDEX_PART.matcher(object.key());
        Matcher blob = BLOB.matcher(object.key());
        if (index.matches()) {
            add(index.group(1), object);
        } else if (blob.matches()) {
            add(blob.group(1) + ".lance", object);
        } else if (FILE.matcher(object.key()).matches() || object.name().startsWith(Keys.TEMPORARY_PREFIX)) {
            add(object.key(), object);
        }
    }

    private void add(String name, ObjectInfo object) {
        objects.computeIfAbsent(name, absent -> new ArrayList<>(1)).add(object);
    }
}
