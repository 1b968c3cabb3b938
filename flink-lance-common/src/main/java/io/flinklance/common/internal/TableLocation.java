package io.flinklance.common.internal;

import io.flinklance.LanceException;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import java.io.Serializable;
import java.util.Map;
import java.util.TreeSet;

/**
 * Where a table is and how to reach it. It travels in the job graph; it holds secrets, so it never goes into state.
 *
 * @param path a relative path is resolved at once, since tasks run in other working directories
 * @param storageOptions without the {@code storage.} prefix
 */
public record TableLocation(String path, Map<String, String> storageOptions) implements Serializable {
    public TableLocation {
        if (path.isBlank()) {
            throw new LanceException("Option 'path' is missing or empty. Set it to the table's directory.");
        }
        path = ObjectStores.absolute(path);
        storageOptions = Map.copyOf(storageOptions);
    }

    /** Reads {@code path} and {@code storage.*} from a table's options. */
    public static TableLocation fromOptions(Map<String, String> options) {
        return new TableLocation(
                options.getOrDefault(CommonOptions.PATH.key(), ""), CommonOptions.storageOptions(options));
    }

    public ObjectStore openStore() {
        return ObjectStores.open(path, storageOptions);
    }

    /** The table need not exist. The caller closes the handle. */
    public OpenTable open() {
        return OpenTable.open(path, storageOptions);
    }

    /** Returns the path without any password, for messages and operator names. */
    public String describe() {
        return PathPasswords.hide(path);
    }

    @Override
    public String toString() {
        return storageOptions.isEmpty() ? describe() : describe() + " with " + new TreeSet<>(storageOptions.keySet());
    }
}
