package io.flinklance.internal.table.commit;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.OverlapWindow;
import io.flinklance.internal.store.Pending;
import io.flinklance.internal.table.manifest.GroupRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The metadata objects that a commit writes before its manifest, and the checks that it makes beside them. Closing
 * removes each object that no manifest can name.
 */
final class StagedObjects implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StagedObjects.class);

    /** A fold reads a group for each that it writes, and its reads would stall whenever a narrower window was full. */
    private static final int MAX_REQUESTS = 3 * Overlap.WIDTH;

    private static final long MAX_BYTES = 32 << 20;

    private final ObjectStore store;
    private final OverlapWindow requests;
    private final List<Pending<Boolean>> removals = new ArrayList<>();

    /** The sizes, by key, of the objects that the current attempt's manifest names. */
    private final Map<String, Integer> named = new ConcurrentHashMap<>();

    /** These outlast a lost attempt, since the next may name them again. */
    private final Set<String> reusable = ConcurrentHashMap.newKeySet();

    StagedObjects(ObjectStore store) {
        this.store = store;
        this.requests = new OverlapWindow(store.overlap(), MAX_REQUESTS, MAX_BYTES);
    }

    /** Starts to write an object for this attempt alone. */
    void put(String key, byte[] content) {
        named.put(key, content.length);
        requests.add(content.length, () -> store.put(key, content));
    }

    /** Writes an object that later attempts may {@link #reuse}, and waits for it. Any thread may call this. */
    void putReusable(String key, byte[] content) {
        reusable.add(key);
        named.put(key, content.length);
        store.put(key, content);
    }

    void reuse(String key, int bytes) {
        named.put(key, bytes);
    }

    void check(Runnable check) {
        requests.add(check);
    }

    /** Waits until all is written and checked, or throws the first failure. */
    void await() {
        requests.finish();
    }

    long bytes() {
        return named.values().stream().mapToLong(Integer::longValue).sum();
    }

    int groupManifests() {
        return (int) named.keySet().stream()
                .filter(key -> key.startsWith(GroupRef.DIRECTORY))
                .count();
    }

    /** Ends an attempt whose manifest has landed, or may have. */
    void keep() {
        reusable.removeAll(named.keySet());
        named.clear();
    }

    /** Ends an attempt that is known not to have landed. The next need not wait for the removal. */
    void discard() {
        requests.close();
        remove(named.keySet().stream().filter(key -> !reusable.contains(key)).toList());
        named.clear();
    }

    @Override
    public void close() {
        remove(List.copyOf(reusable));
        removals.forEach(Pending::get);
    }

    private void remove(List<String> keys) {
        if (!keys.isEmpty()) {
            removals.add(store.overlap().start(() -> tryRemove(keys)));
        }
    }

    private boolean tryRemove(List<String> keys) {
        try {
            store.deleteAll(keys);
            return true;
        } catch (StorageException e) {
            LOG.warn("Could not remove the files of a failed commit to {}; expiry will", store.uri(), e);
            return false;
        }
    }
}
