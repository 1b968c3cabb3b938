package io.flinklance.sql.internal.metadata;

import static org.apache.flink.table.api.DataTypes.ARRAY;
import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.INT;
import static org.apache.flink.table.api.DataTypes.MAP;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.apache.flink.table.api.DataTypes.STRING;
import static org.apache.flink.table.api.DataTypes.TIMESTAMP_LTZ;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The tables named {@code t$NAME}. No column is named by a reserved word of Flink SQL. */
public enum MetadataTable {
    SNAPSHOTS,
    FRAGMENTS,
    FILES,
    GROUPS,
    TAGS,
    CONSUMERS;

    static final String VERSION = "version";
    static final String COMMIT_TIME = "commit_time";

    /** Finds the metadata table that a name such as {@code t$files} asks for. */
    public static Optional<MetadataTable> namedBy(String tableName) {
        return Stream.of(values())
                .filter(table -> tableName.endsWith(table.suffix()))
                .findFirst();
    }

    public String suffix() {
        return "$" + name().toLowerCase(Locale.ROOT);
    }

    public DataType type() {
        return switch (this) {
            case SNAPSHOTS ->
                ROW(
                        FIELD(VERSION, BIGINT()),
                        FIELD(COMMIT_TIME, TIMESTAMP_LTZ(3)),
                        FIELD("operation", STRING()),
                        FIELD("row_count", BIGINT()),
                        FIELD("manifest_size", BIGINT()),
                        FIELD("properties", MAP(STRING(), STRING())));
            case FRAGMENTS ->
                ROW(
                        FIELD("fragment_id", BIGINT()),
                        FIELD("row_count", BIGINT()),
                        FIELD("deleted_rows", BIGINT()),
                        FIELD("file_count", INT()),
                        FIELD("data_size", BIGINT()));
            case FILES ->
                ROW(
                        FIELD("fragment_id", BIGINT()),
                        FIELD("path", STRING()),
                        FIELD("file_size", BIGINT()),
                        FIELD("file_version", STRING()),
                        FIELD("column_names", ARRAY(STRING())));
            case GROUPS ->
                ROW(
                        FIELD("group_id", INT()),
                        FIELD("name", STRING()),
                        FIELD("manifest_count", INT()),
                        FIELD("manifest_size", BIGINT()),
                        FIELD("column_names", ARRAY(STRING())));
            case TAGS -> ROW(FIELD("name", STRING()), FIELD(VERSION, BIGINT()));
            case CONSUMERS ->
                ROW(
                        FIELD("consumer_id", STRING()),
                        FIELD("next_version", BIGINT()),
                        FIELD("updated", TIMESTAMP_LTZ(3)));
        };
    }

    /** @param version the one to describe, or null for the latest */
    Stream<Row> rows(OpenTable table, @Nullable Long version, SnapshotRange range) {
        return switch (this) {
            case SNAPSHOTS -> range.rows(table.snapshots());
            case FRAGMENTS ->
                details(table, version)
                        .fragments()
                        .map(fragment -> Row.of(
                                fragment.id(),
                                fragment.liveRows(),
                                fragment.deletedRows(),
                                fragment.fileCount(),
                                fragment.dataBytes()));
            case FILES ->
                details(table, version)
                        .files()
                        .map(file -> Row.of(
                                file.fragmentId(),
                                file.path(),
                                file.bytes(),
                                file.fileVersion(),
                                file.columns().toArray(String[]::new)));
            case GROUPS -> details(table, version).groups().map(MetadataTable::groupRow);
            case TAGS -> table.api().maintenance().tags().stream().map(tag -> Row.of(tag.name(), tag.version()));
            case CONSUMERS ->
                table.api().maintenance().consumers().stream()
                        .map(consumer -> Row.of(
                                consumer.id(),
                                consumer.nextVersion(),
                                consumer.updated().truncatedTo(ChronoUnit.MILLIS)));
        };
    }

    public static Row groupRow(VersionDetails.GroupSummary group) {
        return Row.of(
                group.id(),
                group.name(),
                group.manifestCount(),
                group.manifestBytes(),
                group.columns().toArray(String[]::new));
    }

    private static VersionDetails details(OpenTable table, @Nullable Long version) {
        return version == null ? table.latestDetails() : table.details(version);
    }
}
