package io.flinklance.internal.store;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;

/** Keeps one resource for each key, from its first lease until its last is closed. It is safe from several threads. */
public final class Shared<K, V> {
    private final Consumer<? super V> closer;
    private final Map<K, Leased<V>> resources = new HashMap<>();

    private static final class Leased<V> {
        final V resource;
        int leases;

        Leased(V resource) {
            this.resource = resource;
        }
    }

    /** One holder's share of a resource. Closing it twice is harmless. */
    public static final class Lease<V> implements AutoCloseable {
        private final V resource;
        private final Runnable release;
        private final AtomicBoolean held = new AtomicBoolean(true);

        private Lease(V resource, Runnable release) {
            this.resource = resource;
            this.release = release;
        }

        public V get() {
            return resource;
        }

        @Override
        public void close() {
            if (held.getAndSet(false)) {
                release.run();
            }
        }
    }

    public Shared(Consumer<? super V> closer) {
        this.closer = closer;
    }

    /** @param opener runs under the lock of all keys, so it makes no request */
    public synchronized Lease<V> lease(K key, Function<? super K, V> opener) {
        Leased<V> leased = resources.computeIfAbsent(key, absent -> new Leased<>(opener.apply(key)));
        leased.leases++;
        return new Lease<>(leased.resource, () -> release(key, leased));
    }

    private void release(K key, Leased<V> leased) {
        synchronized (this) {
            if (--leased.leases > 0) {
                return;
            }
            resources.remove(key);
        }
        closer.accept(leased.resource);
    }
}
