package io.flinklance.internal.table.mutate;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The directory for files that a later commit consumes. Stock Lance neither reads nor cleans it. */
public final class Staging {
    public static final String DIRECTORY = "_staging";

    private static final Logger LOG = LoggerFactory.getLogger(Staging.class);

    private Staging() {}

    public static String newKey(String suffix) {
        return DIRECTORY + "/" + UUID.randomUUID() + suffix;
    }

    /** Removes files that a commit has consumed. A failure leaves orphans for expiry and must not undo the commit. */
    public static void discard(ObjectStore store, Collection<String> keys) {
        try {
            store.deleteAll(List.copyOf(keys));
        } catch (StorageException e) {
            LOG.warn("Could not remove used side files of {}; expiry will remove them", store.uri(), e);
        }
    }
}
