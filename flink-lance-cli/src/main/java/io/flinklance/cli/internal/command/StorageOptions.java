package io.flinklance.cli.internal.command;

import io.flinklance.common.internal.CommonOptions;
import java.util.HashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options of every command that opens a table. */
final class StorageOptions {
    @Option(
            names = "--storage",
            paramLabel = "KEY=VALUE",
            description = "A store setting, as storage.KEY in SQL, such as endpoint=http://localhost:9000. Repeatable.")
    Map<String, String> given = new HashMap<>();

    Map<String, String> options() {
        Map<String, String> options = new HashMap<>(given);
        options.keySet().removeIf(key -> key.startsWith(CommonOptions.STORAGE_PREFIX));
        options.putAll(CommonOptions.storageOptions(given));
        return options;
    }
}
