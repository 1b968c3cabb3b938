package io.flinklance.internal.table.group;

import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.manifest.Cacheable;
import io.flinklance.internal.table.manifest.FrameCodec;
import io.flinklance.internal.table.manifest.PageSource;
import java.io.IOException;
import java.util.List;

/** Reads one table's pages through the group cache. */
public final class Pages implements PageSource {
    private final ObjectStore store;
    private final GroupCache cache;

    /** The caller keeps the lease on the cache. */
    public Pages(ObjectStore store, GroupCache cache) {
        this.store = store;
        this.cache = cache;
    }

    @Override
    public <T extends Cacheable> T read(String key, Class<T> type, MessageDecoder<T> decoder) {
        return cache.get(store.describe(key), type, () -> {
            try {
                return decoder.decode(FrameCodec.open(store.get(key)));
            } catch (IOException e) {
                throw damaged(key, e);
            } catch (UnsupportedFeatureException e) {
                throw new UnsupportedFeatureException(
                        "Cannot read " + store.describe(key) + ": " + e.getMessage() + ".", e);
            }
        });
    }

    @Override
    public boolean loadsAhead() {
        return store.overlap().isParallel();
    }

    @Override
    public <T extends Cacheable> void prefetch(List<String> keys, Class<T> type, MessageDecoder<T> decoder) {
        List<String> absent =
                keys.stream().filter(key -> !cache.has(store.describe(key))).toList();
        store.overlap().prefetch(absent, key -> read(key, type, decoder));
    }

    @Override
    public CorruptDataException damaged(String key, IOException cause) {
        return new CorruptDataException(
                "Page " + store.describe(key) + " is damaged: " + cause.getMessage()
                        + ". Restore it from a copy, or read a version that does not use it.",
                cause);
    }
}
