package io.flinklance.common.internal.fs;

import io.flinklance.LanceException;
import io.flinklance.common.internal.PathPasswords;
import io.flinklance.internal.store.FallbackStoreProvider;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Hands every scheme that nothing else serves to Flink. Opening any remote store loads this class, also in a process
 * without Flink, so it must name none of Flink's types.
 */
public final class FlinkStoreProvider implements FallbackStoreProvider {
    private static final Set<String> ATOMIC_RENAME = Set.of("hdfs", "viewfs", "webhdfs", "swebhdfs");

    @Override
    public boolean supports(String scheme) {
        return true;
    }

    @Override
    public ObjectStore open(String uri, Map<String, String> options) {
        String scheme = uri.substring(0, uri.indexOf(':')).toLowerCase(Locale.ROOT);
        if (PathPasswords.areIn(uri)) {
            throw new LanceException("A table's path may not hold a password, since it appears in messages, state and"
                    + " views. Give the credentials for '" + scheme + ":' paths in Flink's configuration.");
        }
        ObjectStores.requireKnown(options, "atomic_rename");
        boolean atomicRename = ObjectStores.flag(options, "atomic_rename", ATOMIC_RENAME.contains(scheme));
        return FlinkStore.open(uri, scheme, atomicRename);
    }
}
