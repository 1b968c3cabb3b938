package io.flinklance.cli.internal.command;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.maintenance.Verification;
import io.flinklance.sql.internal.procedure.Reports;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "verify", description = "Check that every file that the table's versions refer to exists and decodes.")
final class VerifyCommand extends TableCommand {
    @Option(names = "--latest", description = "Check only the latest version.")
    boolean latestOnly;

    @Override
    void run(OpenTable table) {
        Verification result = table.api().maintenance().verify(!latestOnly, Reports.progress(log()::println));
        result.problems().forEach(out()::println);
        out().println(Reports.verification(result));
    }
}
