package io.flinklance.cli.internal.command;

import io.flinklance.cli.internal.output.Destination;
import io.flinklance.cli.internal.output.RowOutput;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails.CommitSummary;
import io.flinklance.internal.store.Ahead;
import io.flinklance.sql.internal.metadata.MetadataTable;
import io.flinklance.table.Snapshot;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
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
        List<Snapshot> versions = new ArrayList<>(table.snapshots().earlierThan(Long.MAX_VALUE, limit));
        Collections.reverse(versions);
        try (Ahead<CommitSummary> commits = table.summarize(versions);
                Destination output = outputOptions.open();
                RowOutput out = output.startRows(COLUMNS)) {
            while (commits.hasNext()) {
                CommitSummary commit = commits.next();
                out.write(Row.of(
                        commit.version(),
                        commit.timestamp().truncatedTo(ChronoUnit.MILLIS),
                        commit.cost().operation(),
                        commit.rows(),
                        commit.cost().metadataBytes(),
                        commit.cost().groupsWritten()));
            }
            out.finish();
        }
    }
}
