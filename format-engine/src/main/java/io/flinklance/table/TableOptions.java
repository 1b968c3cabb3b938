package io.flinklance.table;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The choices made when a table is created. An instance never changes. */
public final class TableOptions {
    private static final TableOptions DEFAULTS = new TableOptions(Map.of(), null, "2.2", false);

    private final Map<String, String> storageOptions;
    private final @Nullable String columnGroups;
    private final String fileVersion;
    private final boolean stableRowIds;

    private TableOptions(
            Map<String, String> storageOptions,
            @Nullable String columnGroups,
            String fileVersion,
            boolean stableRowIds) {
        this.storageOptions = Map.copyOf(storageOptions);
        this.columnGroups = columnGroups;
        this.fileVersion = fileVersion;
        this.stableRowIds = stableRowIds;
    }

    /** The default is a flat table of file version 2.2 without stable row ids. */
    public static TableOptions defaults() {
        return DEFAULTS;
    }

    public TableOptions withStorageOptions(Map<String, String> options) {
        return new TableOptions(options, columnGroups, fileVersion, stableRowIds);
    }

    /** @param spec {@code auto}, or {@code name:col,col;name:col} */
    public TableOptions withColumnGroups(String spec) {
        return new TableOptions(storageOptions, spec, fileVersion, stableRowIds);
    }

    /** @param version {@code 2.0}, {@code 2.1} or {@code 2.2} */
    public TableOptions withFileVersion(String version) {
        return new TableOptions(storageOptions, columnGroups, version, stableRowIds);
    }

    public TableOptions withStableRowIds() {
        return new TableOptions(storageOptions, columnGroups, fileVersion, true);
    }

    public Map<String, String> storageOptions() {
        return storageOptions;
    }

    public Optional<String> columnGroups() {
        return Optional.ofNullable(columnGroups);
    }

    public String fileVersion() {
        return fileVersion;
    }

    public boolean stableRowIds() {
        return stableRowIds;
    }
}
