package io.flinklance.source.internal;

import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.LazySnapshots;
import io.flinklance.internal.table.changes.ChangePlanner;
import io.flinklance.internal.table.maintenance.Tags;
import io.flinklance.table.Snapshot;
import io.flinklance.table.Snapshots;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Finds the version that a {@link Start} means. */
public final class Starts {
    private Starts() {}

    public static long versionOf(TableContext table, Start.OneVersion start) {
        Snapshots snapshots = new LazySnapshots(table);
        if (start instanceof Start.AtVersion at) {
            return at.version();
        }
        if (start instanceof Start.AtTime at) {
            return atTime(snapshots, at.time(), table.uri()).version();
        }
        long latest = snapshots.latest().version();
        return start instanceof Start.AtTag at ? new Tags(table).version(at.tag()) : latest;
    }

    /** The version that was current at a time. */
    public static Snapshot atTime(Snapshots snapshots, Instant time, String table) {
        return snapshots.earlierThanTimestamp(Timestamps.justAfter(time), 1).stream()
                .findFirst()
                .orElseThrow(() -> {
                    Snapshot oldest = snapshots.laterThan(0, 1).get(0);
                    return new VersionNotFoundException(table + " has no version at or before " + time
                            + ". The oldest kept is version " + oldest.version() + ", of " + oldest.timestamp() + ".");
                });
    }

    /**
     * Empty while a start by time lies in the future.
     *
     * @param awaited the table was made after the read began, so all of it is new
     */
    public static Optional<PlanPosition> cursorOf(
            TableContext table, ChangePlanner planner, ScanSettings settings, boolean awaited) {
        Start start = settings.start();
        if (start instanceof Start.OneVersion one) {
            long version = versionOf(table, one);
            return Optional.of(planner.whole(version, version));
        }
        Instant now = Instant.now();
        Snapshots snapshots = new LazySnapshots(table);
        long latest = snapshots.latest().version();
        long end = endOf(table, settings);
        if (start instanceof Start.FromVersion from) {
            return Optional.of(planner.from(from.version(), end));
        }
        if (start instanceof Start.FromTime from) {
            List<Snapshot> first = snapshots.laterThanTimestamp(from.time(), 1);
            if (first.isEmpty() && from.time().isAfter(now) && latest < end) {
                return Optional.empty();
            }
            return Optional.of(
                    planner.from(first.isEmpty() ? latest + 1 : first.get(0).version(), end));
        }
        if (start instanceof Start.Latest newest && !awaited) {
            return Optional.of(
                    newest.whole() ? planner.whole(Math.min(latest, end), end) : planner.from(latest + 1, end));
        }
        return Optional.of(planner.whole(snapshots.laterThan(1, 1).get(0).version(), end));
    }

    /** The last version to read, for a read that starts now. */
    public static long endOf(TableContext table, ScanSettings settings) {
        long end = settings.endVersion();
        if (!settings.endsAtLatest()) {
            return end;
        }
        long latest = new LazySnapshots(table).latest().version();
        if (end != PlanPosition.NO_END && end > latest) {
            throw table.log().missing(end);
        }
        return Math.min(end, latest);
    }
}
