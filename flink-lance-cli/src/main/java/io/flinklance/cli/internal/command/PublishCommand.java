package io.flinklance.cli.internal.command;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.sql.internal.procedure.Reports;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "publish", description = "Make or refresh a read-only view of the table that stock Lance can read.")
final class PublishCommand extends TableCommand {
    @Parameters(index = "1", paramLabel = "VIEW", description = "The view's directory.")
    String view;

    @Option(names = "--remove", description = "Remove the view instead, so that it no longer holds back expiry.")
    boolean remove;

    @Override
    void run(OpenTable table) {
        if (remove) {
            table.api().maintenance().unpublish(view);
            out().println("Removed the view " + view + ".");
        } else {
            out().println(Reports.publication(view, table.api().maintenance().publish(view)));
        }
    }
}
