package io.flinklance.cli.internal.command;

import io.flinklance.LanceException;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.table.TableOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        description = "Append an Arrow IPC file as one version, creating the table or adding columns if needed.")
final class ImportCommand extends BaseCommand {
    @Parameters(index = "0", paramLabel = "FILE", description = "An Arrow IPC file or stream, or - for standard input.")
    Path file;

    @Parameters(index = "1", paramLabel = "TABLE", description = TableCommand.TABLE_HELP)
    String path;

    @Option(
            names = "--column-groups",
            paramLabel = "SPEC",
            description = "The layout of a new table: auto, or name:col,col;name:col.")
    @Nullable
    String columnGroups;

    @Option(
            names = "--file-version",
            paramLabel = "V",
            description = "The file version of a new table: 2.0, 2.1 or 2.2 (the default).")
    @Nullable
    String fileVersion;

    @Option(names = "--stable-row-ids", description = "Give a new table stable row ids.")
    boolean stableRowIds;

    @Mixin
    StorageOptions storage;

    @Override
    void run() {
        requireGroupSpec(columnGroups);
        if (fileVersion != null && !List.of("2.0", "2.1", "2.2").contains(fileVersion)) {
            throw wrongUsage("--file-version must be 2.0, 2.1 or 2.2, not '" + fileVersion + "'.");
        }
        Path input = file.toString().equals("-") ? Path.of("/dev/stdin") : file;
        try (OpenTable table = OpenTable.open(path, storage.options())) {
            if (table.exists()) {
                requireSameChoices(table.latestDetails());
            }
            OptionalLong version = table.importArrow(input, options());
            long latest = version.orElseGet(() -> table.snapshots().latest().version());
            out().println(
                            version.isPresent()
                                    ? "Imported " + input + " as version " + latest + " of " + table.uri() + "."
                                    : "Nothing to import: " + table.uri() + " stays at version " + latest + ".");
        }
    }

    private void requireSameChoices(VersionDetails existing) {
        if (fileVersion != null && !fileVersion.equals(existing.fileVersion().text())) {
            throw new LanceException(
                    path + " has file version " + existing.fileVersion().text() + ". Leave out --file-version.");
        }
        if (stableRowIds && !existing.hasStableRowIds()) {
            throw new LanceException(path + " was created without stable row ids. Leave out --stable-row-ids.");
        }
    }

    private TableOptions options() {
        TableOptions options = TableOptions.defaults();
        options = columnGroups == null ? options : options.withColumnGroups(columnGroups);
        options = fileVersion == null ? options : options.withFileVersion(fileVersion);
        return stableRowIds ? options.withStableRowIds() : options;
    }
}
