package io.flinklance.internal.table.maintenance;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.log.ManifestLocation;
import java.util.function.BooleanSupplier;

/**
 * Removes a version when there is no room for a journal to announce it.
 *
 * <p>The removal of the manifest then stands in for the journal. A holder writes its pin and then looks for the manifest;
 * this removes the manifest and then looks for holds. So either the holder finds the version gone, or its hold is seen
 * here and the manifest is put back, into the room that it just left. The version's files are removed only after that.
 */
final class FullDiskRemoval {
    private static final int PUT_BACK_ATTEMPTS = 5;

    private FullDiskRemoval() {}

    /** @param isHeld reads the holds anew at each call */
    static void removeUnlessHeld(ObjectStore store, ManifestLocation version, BooleanSupplier isHeld) {
        byte[] manifest = store.find(version.key()).orElse(null);
        if (manifest == null || isHeld.getAsBoolean()) {
            return;
        }
        boolean held;
        try {
            store.delete(version.key());
            held = isHeld.getAsBoolean();
        } catch (RuntimeException unknown) {
            if (store.head(version.key()).isEmpty()) {
                putBack(store, version, manifest);
            }
            throw unknown;
        }
        if (held) {
            putBack(store, version, manifest);
        }
    }

    private static void putBack(ObjectStore store, ManifestLocation version, byte[] manifest) {
        for (int attempt = 1; ; attempt++) {
            try {
                store.putIfAbsent(version.key(), manifest);
                return;
            } catch (StorageException e) {
                if (attempt == PUT_BACK_ATTEMPTS) {
                    throw new StorageException(
                            "Version " + version.version() + " of " + store.uri() + " may have been tagged or claimed"
                                    + " at the moment when it was expired, and its manifest cannot be put back. Check"
                                    + " the table's tags and consumers. " + e.getMessage(),
                            e);
                }
            }
        }
    }
}
