package io.flinklance.cli.internal.command;

import io.flinklance.cli.internal.output.Destination;
import io.flinklance.cli.internal.output.RowOutput;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails.CommitCost;
import io.flinklance.sql.internal.metadata.MetadataTable;
import io.flinklance.table.Snapshot;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "versions",
        description = "Print the history, oldest first, with each version's operation and metadata bytes.")
final class VersionsCommand extends TableCommand {
    private static final DataType COLUMNS = MetadataTable.rowType("""
            version BIGINT, commit_time TIMESTAMP_LTZ(3), operation STRING, rows BIGINT,
            metadata_bytes BIGINT, groups_written INT""");

    @Option(names = "--limit", paramLabel = "N", description = "Print only the newest N versions.")
    int limit = Integer.MAX_VALUE;

    @Mixin
    OutputOptions outputOptions;

    @Override
    void checkUsage() {
        requireAtLeast(1, "--limit", limit);
    }

    @Override
    void run(OpenTable table) throws IOException {
        // A snapshot holds on to its manifest, so each is let go once it is printed.
        Deque<Snapshot> newestFirst = new ArrayDeque<>(table.snapshots().earlierThan(Long.MAX_VALUE, limit));
        try (Destination output = outputOptions.open();
                RowOutput out = output.startRows(COLUMNS)) {
            while (!newestFirst.isEmpty()) {
                Snapshot snapshot = newestFirst.removeLast();
                CommitCost cost = table.costOf(snapshot);
                out.write(Row.of(
                        snapshot.version(),
                        snapshot.timestamp().truncatedTo(ChronoUnit.MILLIS),
                        cost.operation(),
                        snapshot.manifest().rowCount(),
                        cost.metadataBytes(),
                        cost.groupsWritten()));
            }
            out.finish();
        }
    }
}
