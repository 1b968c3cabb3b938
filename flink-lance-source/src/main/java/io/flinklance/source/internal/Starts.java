package io.flinklance.source.internal;

import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.ChangeFollower;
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
    public static Optional<PlanPosition> positionOf(
            OpenTable table, ChangeFollower follower, ScanSettings settings, boolean awaited) {
        Start start = settings.start();
        if (start instanceof Start.OneVersion one) {
            long version = versionOf(table, one);
            return Optional.of(follower.start(ReadPosition.fullScanOf(version), version));
        }
        Instant now = Instant.now();
        Snapshots snapshots = table.snapshots();
        long latest = snapshots.latest().version();
        long end = endOf(table, settings);
        if (start instanceof Start.FromVersion from) {
            return Optional.of(follower.start(ReadPosition.changesOf(from.version()), end));
        }
        if (start instanceof Start.FromTime from) {
            List<Snapshot> first = snapshots.laterThanTimestamp(from.time(), 1);
            if (first.isEmpty() && from.time().isAfter(now) && latest < end) {
                return Optional.empty();
            }
            return Optional.of(follower.start(
                    ReadPosition.changesOf(
                            first.isEmpty() ? latest + 1 : first.get(0).version()),
                    end));
        }
        if (start instanceof Start.Latest newest && !awaited) {
            ReadPosition first = newest.fullScan()
                    ? ReadPosition.fullScanOf(Math.min(latest, end))
                    : ReadPosition.changesOf(latest + 1);
            return Optional.of(follower.start(first, end));
        }
        return Optional.of(follower.start(
                ReadPosition.fullScanOf(snapshots.laterThan(1, 1).get(0).version()), end));
    }

    /** Finds the last version of a read that starts now. */
    public static long endOf(OpenTable table, ScanSettings settings) {
        long end = settings.endVersion();
        if (!settings.endsAtLatest()) {
            return end;
        }
        long latest = table.snapshots().latest().version();
        // Loading an end that lies in the future fails, with a message that lists the versions there are.
        return end != PlanPosition.NO_END && end > latest
                ? table.details(end).info().version()
                : Math.min(end, latest);
    }
}
