package io.flinklance.source.internal;

import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.connector.model.ReadPosition;
import io.flinklance.table.Snapshot;
import io.flinklance.table.Snapshots;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Finds the version that a {@link Start} means. */
public final class Starts {
    private Starts() {}

    public static long versionOf(OpenTable table, Start.OneVersion start) {
        Snapshots snapshots = table.snapshots();
        if (start instanceof Start.AtVersion at) {
            return at.version();
        }
        if (start instanceof Start.AtTime at) {
            return atTime(snapshots, at.time(), table.uri()).version();
        }
        long latest = snapshots.latest().version();
        return start instanceof Start.AtTag at ? table.versionOfTag(at.tag()) : latest;
    }

    /** Finds the version that was current at a time. */
    public static Snapshot atTime(Snapshots snapshots, Instant time, String table) {
        return snapshots.earlierThanTimestamp(PointsInTime.justAfter(time), 1).stream()
                .findFirst()
                .orElseThrow(() -> {
                    Snapshot oldest = snapshots.laterThan(0, 1).get(0);
                    return new VersionNotFoundException(table + " has no version at or before " + time
                            + ". The oldest kept is version " + oldest.version() + ", of " + oldest.timestamp() + ".");
                });
    }

    /**
     * Finds where a read that starts now begins. The result is empty while a start by time lies in the future.
     *
     * @param awaited the table was made after the read began, so all of it is new
     */
    public static Optional<ReadPosition> firstOf(OpenTable table, Start start, long end, boolean awaited) {
        if (start instanceof Start.OneVersion one) {
            return Optional.of(ReadPosition.fullScanOf(versionOf(table, one)));
        }
        Instant now = Instant.now();
        Snapshots snapshots = table.snapshots();
        long latest = snapshots.latest().version();
        if (start instanceof Start.FromVersion from) {
            return Optional.of(ReadPosition.changesOf(from.version()));
        }
        if (start instanceof Start.FromTime from) {
            List<Snapshot> first = snapshots.laterThanTimestamp(from.time(), 1);
            long version = first.isEmpty() ? latest + 1 : first.get(0).version();
            boolean waits = first.isEmpty() && from.time().isAfter(now) && latest < end;
            return waits ? Optional.empty() : Optional.of(ReadPosition.changesOf(version));
        }
        if (start instanceof Start.Latest newest && !awaited) {
            return Optional.of(
                    newest.fullScan()
                            ? ReadPosition.fullScanOf(Math.min(latest, end))
                            : ReadPosition.changesOf(latest + 1));
        }
        return Optional.of(
                ReadPosition.fullScanOf(snapshots.laterThan(1, 1).get(0).version()));
    }

    /** Finds the last version of a read that starts now. */
    public static long endOf(OpenTable table, ScanSettings settings) {
        long end = settings.endVersion();
        if (!settings.endsAtLatest()) {
            return end;
        }
        long latest = table.snapshots().latest().version();
        // Loading an end that lies in the future fails, with a message that lists the versions there are.
        return end != PlanPosition.NO_END && end > latest ? table.details(end).version() : Math.min(end, latest);
    }
}
