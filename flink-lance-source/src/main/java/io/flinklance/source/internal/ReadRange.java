package io.flinklance.source.internal;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.connector.model.ReadPosition;
import io.flinklance.table.Snapshot;
import io.flinklance.table.Snapshots;
import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Says which versions a read covers, and finds them in the table.
 *
 * @param endVersion is {@link PlanPosition#NO_END} if none is given
 * @param endsAtLatest the read stops at the version that is newest when it starts, and waits for none
 */
public record ReadRange(Start start, long endVersion, boolean endsAtLatest) implements Serializable {
    public boolean isOneVersion() {
        return start instanceof Start.OneVersion;
    }

    public boolean isBounded() {
        return endsAtLatest || endVersion != PlanPosition.NO_END;
    }

    /** Returns the same range with its last version fixed, which the read would otherwise find when it starts. */
    ReadRange endingAt(long version) {
        return isOneVersion()
                ? new ReadRange(new Start.AtVersion(version), endVersion, endsAtLatest)
                : new ReadRange(start, version, endsAtLatest);
    }

    /** Finds the version of a range that has just one. */
    public long onlyVersion(OpenTable table) {
        if (start instanceof Start.AtVersion at) {
            return at.version();
        }
        if (start instanceof Start.AtTime at) {
            return PointsInTime.snapshotAt(table.snapshots(), at.time(), table.uri())
                    .version();
        }
        long latest = table.snapshots().latest().version();
        return start instanceof Start.AtTag at ? table.versionOfTag(at.tag()) : latest;
    }

    /**
     * Finds where a read that starts now begins. The result is empty while a start by time lies in the future.
     *
     * @param awaited the table was made after the read began, so all of it is new
     */
    public Optional<ReadPosition> findFirst(OpenTable table, long end, boolean awaited) {
        if (isOneVersion()) {
            return Optional.of(ReadPosition.fullScanOf(onlyVersion(table)));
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
    public long findEnd(OpenTable table) {
        if (!endsAtLatest) {
            return endVersion;
        }
        long latest = table.snapshots().latest().version();
        // Loading an end that lies in the future fails, with a message that lists the versions there are.
        return endVersion != PlanPosition.NO_END && endVersion > latest
                ? table.details(endVersion).version()
                : Math.min(endVersion, latest);
    }
}
