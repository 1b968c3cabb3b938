package io.flinklance.internal.connector;

import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.table.group.GroupSpec;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a sink writes its table.
 *
 * @param fileVersion applies to a table that the sink creates, as {@code stableRowIds} does
 * @param columnGroups is {@code auto} or {@code name:col,col;name:col}
 * @param memoryBudget the bytes in which one subtask may buffer rows
 * @param overwrite is null unless the sink replaces the table's rows
 */
public record WriteOptions(
        FileVersion fileVersion,
        boolean stableRowIds,
        @Nullable String columnGroups,
        @Nullable String compression,
        @Nullable Integer compressionLevel,
        long maxRowsPerFile,
        long maxFileBytes,
        long memoryBudget,
        boolean mayAddColumns,
        @Nullable OverwriteBase overwrite) {
    /** @throws IllegalArgumentException if the compression is invalid */
    public FileWriteOptions fileOptions(FileVersion version, long memory) {
        FileWriteOptions plain = FileWriteOptions.defaults(version).withMemoryBudget(memory);
        return compression == null ? plain : plain.withCompression(compression, compressionLevel);
    }

    /** The columns that {@code columnGroups} lists. */
    public Stream<String> groupedColumns() {
        return groupSpec().stream()
                .flatMap(spec -> spec.named().values().stream())
                .flatMap(List::stream);
    }

    Optional<GroupSpec> groupSpec() {
        return Optional.ofNullable(columnGroups).map(GroupSpec::parse);
    }
}
