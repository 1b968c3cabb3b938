package io.flinklance.cli.internal.command;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.sql.internal.procedure.Reports;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "compact", description = "Merge small fragments and drop deleted rows.")
final class CompactCommand extends TableCommand {
    private static final String ALLOW_INDEX_LOSS = "--allow-index-loss";

    @Option(names = "--target-rows", paramLabel = "N", description = "Rows per fragment (default: ${DEFAULT-VALUE}).")
    long targetRows = CompactionOptions.defaults().targetRows();

    @Option(names = ALLOW_INDEX_LOSS, description = "Also rewrite fragments whose rows an index would lose.")
    boolean allowIndexLoss;

    @Override
    void checkUsage() {
        requireAtLeast(1, "--target-rows", targetRows);
    }

    @Override
    void run(OpenTable table) {
        CompactionOptions options =
                CompactionOptions.defaults().withTargetRows(targetRows).withIndexLossAllowed(allowIndexLoss);
        CompactionResult result = table.api().maintenance().compact(options, Reports.progress(log()::println));
        out().println(Reports.compaction(result, options, ALLOW_INDEX_LOSS));
    }
}
