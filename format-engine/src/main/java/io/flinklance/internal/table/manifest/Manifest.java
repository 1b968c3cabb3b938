package io.flinklance.internal.table.manifest;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.OpaqueBytes;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One version of a table: everything in its manifest file, decoded and immutable. */
public final class Manifest {
    /** Config key of a published view: the location of the table that it shows. */
    public static final String VIEW_OF_KEY = "flink-lance.view-of";

    /** Config key, set when we create a table: a random id that no later table at the same path shares. */
    public static final String TABLE_ID_KEY = "flink-lance.table-id";

    private final ManifestHeader header;
    private final LanceSchema schema;
    private final FragmentSet fragments;
    private final List<IndexEntry> indices;
    private final @Nullable ColumnGroups groups;
    private final @Nullable OpaqueBytes inlineTransaction;

    /** Takes over the lists, which the caller must not change afterwards. */
    public Manifest(
            ManifestHeader header,
            LanceSchema schema,
            FragmentSet fragments,
            List<IndexEntry> indices,
            @Nullable ColumnGroups groups,
            @Nullable OpaqueBytes inlineTransaction) {
        this.header = header;
        this.schema = schema;
        this.fragments = fragments;
        this.indices = Collections.unmodifiableList(indices);
        this.groups = groups;
        this.inlineTransaction = inlineTransaction;
    }

    public ManifestHeader header() {
        return header;
    }

    public long version() {
        return header.version();
    }

    public Instant timestamp() {
        return header.timestamp();
    }

    /** Neighbouring versions with equal schemas usually share the instance. */
    public LanceSchema schema() {
        return schema;
    }

    public FragmentSet fragments() {
        return fragments;
    }

    public @Nullable Fragment fragment(long id) {
        return fragments.find(id);
    }

    /** The highest fragment id ever used, or -1. */
    public long maxFragmentId() {
        return Math.max(header.maxFragmentId(), fragments.maxId());
    }

    /** The highest field id that a new field must stay above, or -1. */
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

    public List<IndexEntry> indices() {
        return indices;
    }

    /** Null for a flat table. */
    public @Nullable ColumnGroups groups() {
        return groups;
    }

    /** Whether no field id or fragment id has been used twice since that version, which only a grouped table records. */
    public boolean hasStableIdsSince(long earlierVersion) {
        return groups != null && groups.stableIdsSince() <= earlierVersion;
    }

    public Map<String, String> config() {
        return header.config();
    }

    /** Empty for a table that was created without one, as stock Lance's are. */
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

    public @Nullable OpaqueBytes inlineTransaction() {
        return inlineTransaction;
    }

    /** The key of the transaction file, if this version names one. */
    public Optional<String> transactionKey() {
        String name = header.transactionFile();
        return name.isEmpty() ? Optional.empty() : Optional.of(Transaction.DIRECTORY + "/" + name);
    }

    /** The version that new data files must have. Refuses legacy and unstable tables. */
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

    /** Refuses a version that a commit could not carry forward whole. */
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

    private Stream<FileLayout> layouts() {
        return fragments.stream()
                .flatMap(f -> f.rootFiles().stream())
                .map(DataFile::layout)
                .distinct();
    }
}
