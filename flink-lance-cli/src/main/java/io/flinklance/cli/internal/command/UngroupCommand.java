package io.flinklance.cli.internal.command;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.sql.internal.procedure.Reports;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "ungroup", description = "Make the table flat, so that stock Lance reads it, without touching data.")
final class UngroupCommand extends TableCommand {
    @Parameters(index = "1..*", paramLabel = "GROUP", description = "Move only these groups' columns back to the root.")
    List<String> groups = new ArrayList<>();

    @Override
    void run(OpenTable table) {
        out().println(Reports.layout(table.api().checkout(table.api().ungroup(groups.toArray(String[]::new)))));
    }
}
