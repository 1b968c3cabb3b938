package io.flinklance.internal.table.manifest;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.OpaqueBytes;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One version of a table: everything in its manifest file, decoded and immutable.
 *
 * @param schema neighbouring versions with equal schemas usually share the instance
 * @param groups null for a flat table
 */
public record Manifest(
        ManifestHeader header,
        LanceSchema schema,
        FragmentSet fragments,
        List<IndexEntry> indices,
        @Nullable ColumnGroups groups,
        @Nullable OpaqueBytes inlineTransaction) {
    /** In a published view, this config key holds the location of the table that it shows. */
    public static final String VIEW_OF_KEY = "flink-lance.view-of";

    /** In a table that we create, this config key holds a random id that no later table at the same path shares. */
    public static final String TABLE_ID_KEY = "flink-lance.table-id";

    public long version() {
        return header.version();
    }

    public Instant timestamp() {
        return header.timestamp();
    }

    public @Nullable Fragment fragment(long id) {
        return fragments.find(id);
    }

    /** Returns the highest fragment id ever used, or -1. */
    public long maxFragmentId() {
        return Math.max(header.maxFragmentId(), fragments.maxId());
    }

    /** Returns the highest field id that a new field must stay above, or -1. */
    public int maxFieldId() {
        if (groups != null) {
            return groups.maxFieldId();
        }
        int listed = layouts().flatMapToInt(FileLayout::fieldIds).max().orElse(-1);
        return Math.max(listed, schema.maxFieldId());
    }

    public long rowCount() {
        return fragments.liveRows();
    }

    /** Returns whether no field or fragment id was used twice since that version. Only a grouped table records it. */
    public boolean hasStableIdsSince(long earlierVersion) {
        return groups != null && groups.stableIdsSince() <= earlierVersion;
    }

    /** Returns what this version changed of an earlier one, if that is the one just before and the root tells. */
    public @Nullable CommitScope scopeSince(Manifest earlier) {
        return groups != null && version() == earlier.version() + 1 ? groups.scope() : null;
    }

    public Map<String, String> config() {
        return header.config();
    }

    /** The id is empty for a table that was created without one, as stock Lance's are. */
    public String tableId() {
        return config().getOrDefault(TABLE_ID_KEY, "");
    }

    public Map<String, String> tableMetadata() {
        return header.tableMetadata();
    }

    public List<BasePath> basePaths() {
        return header.basePaths();
    }

    public boolean hasStableRowIds() {
        return (header.readerFlags() & FeatureFlags.STABLE_ROW_IDS) != 0;
    }

    public Optional<String> transactionKey() {
        String name = header.transactionFile();
        return name.isEmpty() ? Optional.empty() : Optional.of(Transaction.DIRECTORY + "/" + name);
    }

    /** Returns the version that new data files must have. Legacy and unstable tables are refused. */
    public FileVersion fileVersion() {
        String named = header.fileVersion();
        if (!named.isEmpty() && !named.equals("0.1")) {
            return FileVersion.parse(named);
        }
        // Early writers named no version, or the legacy one while they wrote 2.0.
        boolean flagged = (header.writerFlags() & FeatureFlags.EARLY_VERSION_2) != 0;
        return layouts()
                .filter(layout -> !layout.isLegacy())
                .findFirst()
                .map(FileLayout::version)
                .orElseGet(() -> flagged ? FileVersion.V2_0 : FileVersion.parse("0.1"));
    }

    /** Refuses a version that a commit could not carry forward without loss. */
    public void requireWritable(String table) {
        try {
            if (config().containsKey(VIEW_OF_KEY)) {
                throw new UnsupportedFeatureException("it is a read-only view; write to " + config().get(VIEW_OF_KEY));
            }
            FeatureFlags.requireKnown(header.writerFlags(), "writer");
            SystemIndices.requireKnownToWriters(indices);
            if (fragments.repeatsAnId()) {
                throw new UnsupportedFeatureException(
                        "a faulty writer gave two fragments one id; copy the rows to a new table");
            }
        } catch (UnsupportedFeatureException e) {
            throw new UnsupportedFeatureException(
                    "Cannot write to " + table + " at version " + version() + ": " + e.getMessage(), e);
        }
    }

    /** Returns the entries that the manifest itself holds. A grouped table has more in its groups and pages. */
    public Stream<DataFile> rootFiles() {
        return fragments.listed().stream().flatMap(fragment -> fragment.rootFiles().stream());
    }

    private Stream<FileLayout> layouts() {
        return rootFiles().map(DataFile::layout).distinct();
    }
}
