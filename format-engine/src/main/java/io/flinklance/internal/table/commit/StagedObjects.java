package io.flinklance.internal.table.commit;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.manifest.GroupRef;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The metadata objects that one attempt wrote before its manifest. */
final class StagedObjects {
    private static final Logger LOG = LoggerFactory.getLogger(StagedObjects.class);

    private final ObjectStore store;
    private final List<String> keys = new ArrayList<>();
    private long bytes;

    StagedObjects(ObjectStore store) {
        this.store = store;
    }

    void put(String key, byte[] content) {
        keys.add(key);
        bytes += content.length;
        store.put(key, content);
    }

    long bytes() {
        return bytes;
    }

    int groupManifests() {
        return (int)
                keys.stream().filter(key -> key.startsWith(GroupRef.DIRECTORY)).count();
    }

    /** Removes the objects, which is safe only if the attempt is known not to have landed. */
    void discard() {
        try {
            keys.forEach(store::delete);
        } catch (StorageException e) {
            LOG.warn("Could not remove the files of a failed commit to {}; expiry will", store.uri(), e);
        }
    }
}
