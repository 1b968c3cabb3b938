package io.flinklance.cli.internal.command;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.maintenance.ExpiryResult;
import io.flinklance.maintenance.Retention;
import io.flinklance.sql.internal.procedure.Reports;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "expire",
        description = {
            "Remove old versions and the files that only they use.",
            "A version goes only if every limit given allows it; with none, those older than 7 days go."
        })
final class ExpireCommand extends TableCommand {
    @Option(names = "--keep", paramLabel = "N", description = "Keep the newest N versions.")
    @Nullable
    Integer keep;

    @Option(
            names = "--older-than",
            paramLabel = "D",
            description = "Keep versions younger than this, such as 7d or 90min.")
    @Nullable
    Duration olderThan;

    @Option(
            names = "--orphan-age",
            paramLabel = "D",
            description =
                    "Keep files that no version names for this long (default: 7d). It must exceed the longest downtime of a writing job.")
    @Nullable
    Duration orphanAge;

    @Option(
            names = "--consumer-timeout",
            paramLabel = "D",
            description = "Pass over consumers that have been silent for this long (default: 7d).")
    @Nullable
    Duration consumerTimeout;

    @Option(names = "--dry-run", description = "List the files that would go, and remove nothing.")
    boolean dryRun;

    @Override
    void checkUsage() {
        requireAtLeast(1, "--keep", keep);
    }

    @Override
    void run(OpenTable table) {
        Retention retention = Retention.of(keep, olderThan);
        retention = orphanAge == null ? retention : retention.withOrphanAge(orphanAge);
        retention = consumerTimeout == null ? retention : retention.withConsumerTimeout(consumerTimeout);
        ExpiryResult result = table.api().maintenance().expire(retention, dryRun, Reports.progress(log()::println));
        if (dryRun) {
            result.files().forEach(out()::println);
        }
        out().println(Reports.expiry(result, dryRun));
    }
}
