package io.flinklance.source.internal;

import io.flinklance.VersionNotFoundException;
import io.flinklance.table.Snapshot;
import io.flinklance.table.Snapshots;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads points in time as people type them, and finds the versions that they mean. */
public final class PointsInTime {
    private static final Pattern EPOCH_MILLIS = Pattern.compile("-?\\d{1,18}");
    private static final Pattern DATE_TIME = Pattern.compile(
            "(?<date>\\d{4}-\\d\\d-\\d\\d)(?:[Tt ]\\s*(?<time>\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d{1,9})?)?))?"
                    + "\\s*(?<zone>[^\\[\\s]+)?(?:\\[(?<region>[^\\]]+)])?");

    private PointsInTime() {}

    /** @param zone applies to text that names none */
    public static Instant parse(String text, ZoneId zone) {
        String trimmed = text.strip();
        if (EPOCH_MILLIS.matcher(trimmed).matches()) {
            return Instant.ofEpochMilli(Long.parseLong(trimmed));
        }
        Matcher parts = DATE_TIME.matcher(trimmed);
        if (!parts.matches()) {
            throw invalid(text, null);
        }
        try {
            LocalTime time = parts.group("time") == null ? LocalTime.MIDNIGHT : LocalTime.parse(parts.group("time"));
            String named = parts.group("zone") != null ? parts.group("zone") : parts.group("region");
            ZoneId applied = named == null ? zone : ZoneId.of(named.equals("z") ? "Z" : named);
            return LocalDate.parse(parts.group("date"))
                    .atTime(time)
                    .atZone(applied)
                    .toInstant();
        } catch (DateTimeException e) {
            throw invalid(text, e);
        }
    }

    /** Finds the version that was current at a time. */
    public static Snapshot snapshotAt(Snapshots snapshots, Instant time, String table) {
        return snapshots.earlierThanTimestamp(justAfter(time), 1).stream()
                .findFirst()
                .orElseThrow(() -> {
                    Snapshot oldest = snapshots.laterThan(0, 1).get(0);
                    return new VersionNotFoundException(table + " has no version at or before " + time
                            + ". The oldest kept is version " + oldest.version() + ", of " + oldest.timestamp() + ".");
                });
    }

    /**
     * Returns the exclusive bound for "at or before". Commit times are finer than the milliseconds in which they are
     * shown, so a time without finer digits covers its whole millisecond.
     */
    private static Instant justAfter(Instant time) {
        return time.equals(time.truncatedTo(ChronoUnit.MILLIS)) ? time.plusMillis(1) : time.plusNanos(1);
    }

    private static IllegalArgumentException invalid(String text, @Nullable DateTimeException cause) {
        return new IllegalArgumentException(
                "'" + text
                        + "' is not a time. Write it as 2026-03-01T12:30:00Z, 2026-03-01 12:30:00.250, 2026-03-01, or"
                        + " in milliseconds since 1970.",
                cause);
    }
}
