package io.flinklance.sql.internal.metadata;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.maintenance.ConsumerPosition;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The tables named {@code t$NAME}. No column is named by a reserved word of Flink SQL. */
public enum MetadataTable {
    SNAPSHOTS("version BIGINT, commit_time TIMESTAMP_LTZ(3), operation STRING, row_count BIGINT,"
            + " manifest_size BIGINT, properties MAP<STRING, STRING>"),
    FRAGMENTS("fragment_id BIGINT, row_count BIGINT, deleted_rows BIGINT, file_count INT, data_size BIGINT"),
    FILES("fragment_id BIGINT, path STRING, file_size BIGINT, file_version STRING, column_names ARRAY<STRING>,"
            + " overlay_rows BIGINT"),
    GROUPS("group_id INT, name STRING, manifest_count INT, manifest_size BIGINT, column_names ARRAY<STRING>"),
    TAGS("name STRING, version BIGINT"),
    CONSUMERS("consumer_id STRING, next_version BIGINT, updated TIMESTAMP_LTZ(3)");

    private final String columns;

    MetadataTable(String columns) {
        this.columns = columns;
    }

    /** Finds the metadata table that a name such as {@code t$files} asks for. */
    public static Optional<MetadataTable> namedBy(String tableName) {
        return Stream.of(values())
                .filter(table -> tableName.endsWith(table.suffix()))
                .findFirst();
    }

    /** Parses a list of columns that is written as in SQL. */
    public static DataType rowType(String columns) {
        return DataTypes.of(LogicalTypeParser.parse("ROW<" + columns + ">", MetadataTable.class.getClassLoader()));
    }

    public String suffix() {
        return "$" + name().toLowerCase(Locale.ROOT);
    }

    public DataType type() {
        return rowType(columns);
    }

    /** @param version the one to describe, or null for the latest */
    Stream<Row> rows(OpenTable table, @Nullable Long version, SnapshotRange range) {
        Supplier<VersionDetails> details = () -> version == null ? table.latestDetails() : table.details(version);
        return switch (this) {
            case SNAPSHOTS -> range.rows(table.snapshots());
            case FRAGMENTS -> details.get().fragments().map(MetadataTable::row);
            case FILES -> details.get().files().map(MetadataTable::row);
            case GROUPS -> details.get().groups().map(MetadataTable::row);
            case TAGS -> table.api().maintenance().tags().stream().map(tag -> Row.of(tag.name(), tag.version()));
            case CONSUMERS -> table.api().maintenance().consumers().stream().map(MetadataTable::row);
        };
    }

    private static Row row(VersionDetails.FragmentSummary fragment) {
        return Row.of(
                fragment.id(), fragment.liveRows(), fragment.deletedRows(), fragment.fileCount(), fragment.dataBytes());
    }

    private static Row row(VersionDetails.FileSummary file) {
        return Row.of(
                file.fragmentId(), file.path(), file.bytes(), file.fileVersion(), file.columns(), file.overlayRows());
    }

    public static Row row(VersionDetails.GroupSummary group) {
        return Row.of(group.id(), group.name(), group.manifestCount(), group.manifestBytes(), group.columns());
    }

    private static Row row(ConsumerPosition consumer) {
        return Row.of(consumer.id(), consumer.nextVersion(), consumer.updated().truncatedTo(ChronoUnit.MILLIS));
    }
}
