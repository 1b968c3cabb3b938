package io.flinklance.testing;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** A cloud store's stand-in on loopback, started once for each JVM. Without it a test is skipped, or fails in CI. */
public interface ObjectServer {
    /** A directory that nothing has used. */
    String newUri();

    /** Storage options that both this project and stock Lance accept. */
    Map<String, String> options();

    /** The one value of the options that nothing may show. */
    String secret();

    default ObjectStore newStore() {
        return ObjectStores.open(newUri(), options());
    }

    /** The options with one of them added or replaced. */
    default Map<String, String> options(String name, String value) {
        Map<String, String> options = new HashMap<>(options());
        options.put(name, value);
        return options;
    }

    /** The options as entries of a WITH clause, with no comma at either end. */
    default String sqlOptions() {
        return options().entrySet().stream()
                .map(option -> "'storage." + option.getKey() + "' = '" + option.getValue() + "'")
                .collect(Collectors.joining(", "));
    }
}
