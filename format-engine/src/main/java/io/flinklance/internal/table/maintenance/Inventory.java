package io.flinklance.internal.table.maintenance;

import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.OverlapWindow;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.IndexEntry;
import io.flinklance.internal.table.manifest.PageSource;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.internal.table.mutate.Staging;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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

    private Inventory() {}

    /**
     * Shows each object with its name, one at a time but on any thread. An index has several objects, and so has a data
     * file with blobs.
     */
    static void list(ObjectStore store, BiConsumer<String, ObjectInfo> listener) {
        Object turn = new Object();
        Consumer<ObjectInfo> named = object -> nameOf(object).ifPresent(name -> {
            synchronized (turn) {
                listener.accept(name, object);
            }
        });
        try (OverlapWindow listings = new OverlapWindow(store.overlap())) {
            TREES.forEach(tree -> listings.add(() -> ObjectStores.forEachInTree(store, tree, named)));
            WITH_TEMPORARY_FILES.forEach(directory -> listings.add(() -> store.forEach(directory, named)));
            listings.finish();
        }
    }

    /** Returns whether a name from a manifest or journal is of a kind that expiry may remove. */
    static boolean isRemovable(String name) {
        return FILE.matcher(name).matches() || isIndex(name);
    }

    static boolean isIndex(String name) {
        return name.startsWith(IndexEntry.DIRECTORY + "/");
    }

    private static Optional<String> nameOf(ObjectInfo object) {
        Matcher index = INDEX_PART.matcher(object.key());
        if (index.matches()) {
            return Optional.of(index.group(1));
        }
        Matcher blob = BLOB.matcher(object.key());
        if (blob.matches()) {
            return Optional.of(blob.group(1) + ".lance");
        }
        return Optional.of(object.key())
                .filter(key -> FILE.matcher(key).matches() || object.name().startsWith(Keys.TEMPORARY_PREFIX));
    }
}
