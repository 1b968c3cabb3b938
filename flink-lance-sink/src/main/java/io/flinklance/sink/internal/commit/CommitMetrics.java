package io.flinklance.sink.internal.commit;

import io.flinklance.internal.connector.CommitReport;
import io.flinklance.sink.internal.spi.SinkMode;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;

/** The metrics of the commit operator. Those about committables have Flink's standard names. */
final class CommitMetrics {
    private final Counter total;
    private final Counter successful;
    private final Counter alreadyCommitted;
    private final Counter commits;
    private final Counter retries;
    private final Counter metadataBytes;
    private final Counter columnsAdded;
    private final Consumer<CommitReport.RowCounts> ofMode;
    private volatile int pending;
    private volatile long lastMillis;
    private volatile long lastVersion;

    CommitMetrics(MetricGroup group, SinkMode<?> mode) {
        ofMode = mode.registerMetrics(group);
        total = group.counter("totalCommittables");
        successful = group.counter("successfulCommittables");
        alreadyCommitted = group.counter("alreadyCommittedCommittables");
        commits = group.counter("commits");
        retries = group.counter("commitRetries");
        metadataBytes = group.counter("metadataBytesWritten");
        columnsAdded = group.counter("columnsAdded");
        group.gauge("pendingCommittables", () -> pending);
        group.gauge("lastCommitDuration", () -> lastMillis);
        group.gauge("lastCommittedVersion", () -> lastVersion);
    }

    void received() {
        total.inc();
    }

    void pending(int parts) {
        pending = parts;
    }

    void settled(int parts, boolean foundCommitted) {
        (foundCommitted ? alreadyCommitted : successful).inc(parts);
    }

    void committed(CommitReport report, long millis) {
        retries.inc(report.retries());
        if (report.madeVersion()) {
            commits.inc();
            metadataBytes.inc(report.metadataBytes());
            columnsAdded.inc(report.columnsAdded());
            lastMillis = millis;
            lastVersion = report.version();
        }
        Optional.ofNullable(report.counts()).ifPresent(ofMode);
    }
}
