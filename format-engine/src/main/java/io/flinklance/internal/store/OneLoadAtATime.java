package io.flinklance.internal.store;

import io.flinklance.StorageException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/**
 * Keeps the threads that share a cache from loading one object at once, with no lock held during the request. A thread whose
 * load fails, as when it is interrupted, fails alone: the next one loads for itself.
 */
public final class OneLoadAtATime<K> {
    private final Map<K, CountDownLatch> loading = new ConcurrentHashMap<>();

    /** Runs {@code load} once no other thread does for this key. It should look into the cache first. */
    public <V> V run(K key, Supplier<V> load) {
        CountDownLatch mine = new CountDownLatch(1);
        for (CountDownLatch other = loading.putIfAbsent(key, mine);
                other != null;
                other = loading.putIfAbsent(key, mine)) {
            try {
                other.await();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new StorageException("Interrupted while waiting for " + key, e);
            }
        }
        try {
            return load.get();
        } finally {
            loading.remove(key);
            mine.countDown();
        }
    }
}
