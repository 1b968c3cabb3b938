package io.flinklance.cli.internal.command;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.sql.internal.procedure.Reports;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "group",
        description = "Move columns into groups, without touching data. Stock Lance refuses a grouped table.")
final class GroupCommand extends TableCommand {
    @Parameters(index = "1", paramLabel = "SPEC", description = "auto, or name:col,col;name:col.")
    String groups;

    @Override
    void checkUsage() {
        requireGroupSpec(groups);
    }

    @Override
    void run(OpenTable table) {
        out().println(Reports.layout(table.api().checkout(table.api().group(groups))));
    }
}
