package io.flinklance.internal.table.group;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklance.internal.table.manifest.Cacheable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A lease on decoded group manifests and pages, keyed by path and bounded in bytes. The JVM's shared cache
 * lasts from its first lease to the close of its last, and has no thread.
 */
public final class GroupCache implements AutoCloseable {
    /** This system property sets the bound in bytes. */
    private static final String SIZE_PROPERTY = "flinklance.group-cache.bytes";

    private static final long MAX_DEFAULT_BYTES = 256L << 20;

    private static @Nullable Cache<String, Cacheable> sharedEntries;
    private static int sharedLeases;

    private final Cache<String, Cacheable> entries;
    private final AtomicBoolean holdsSharedLease;

    private GroupCache(Cache<String, Cacheable> entries, boolean shared) {
        this.entries = entries;
        this.holdsSharedLease = new AtomicBoolean(shared);
    }

    public static synchronized GroupCache shared() {
        if (sharedEntries == null) {
            sharedEntries = bounded(configuredBytes());
        }
        sharedLeases++;
        return new GroupCache(sharedEntries, true);
    }

    public static GroupCache isolated() {
        return isolated(configuredBytes());
    }

    public static GroupCache isolated(long maxBytes) {
        return new GroupCache(bounded(maxBytes), false);
    }

    private static long configuredBytes() {
        String configured = System.getProperty(SIZE_PROPERTY);
        if (configured == null) {
            return Math.min(MAX_DEFAULT_BYTES, Runtime.getRuntime().maxMemory() / 8);
        }
        if (!configured.matches("\\d{1,18}")) {
            throw new IllegalArgumentException(SIZE_PROPERTY + " must be a number of bytes, not '" + configured + "'.");
        }
        return Long.parseLong(configured);
    }

    private static Cache<String, Cacheable> bounded(long maxBytes) {
        return Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .weigher((String path, Cacheable part) -> (int) Math.min(Integer.MAX_VALUE, part.heapBytes()))
                .executor(Runnable::run)
                .build();
    }

    /** Loads once, however many threads ask. */
    <T extends Cacheable> T get(String path, Class<T> type, Supplier<T> load) {
        Cacheable found = entries.get(path, absent -> load.get());
        // A damaged reference can name an object of another kind, which must then fail to decode.
        return type.isInstance(found) ? type.cast(found) : load.get();
    }

    long bytes() {
        entries.cleanUp();
        return entries.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }

    @Override
    public void close() {
        if (holdsSharedLease.getAndSet(false)) {
            releaseShared();
        }
    }

    private static synchronized void releaseShared() {
        if (--sharedLeases == 0) {
            sharedEntries = null;
        }
    }
}
