package io.flinklance.internal.table.changes;

import io.flinklance.internal.table.log.TableMark;
import io.flinklance.internal.table.manifest.Manifest;

/**
 * How far a table's changes have been planned.
 *
 * @param version the last version planned in full, or the one being read whole
 * @param timeMillis its commit time, which tells a table that was made anew from the old one
 * @param binding the columns in that version
 * @param target the version that is partly planned, or 0; equal to {@code version} while that is read whole
 * @param rank where in the target to go on
 * @param end the last version to plan
 */
public record Cursor(long version, long timeMillis, Binding binding, long target, long rank, long end) {
    public static final long NO_END = Long.MAX_VALUE;

    /** A reader fails once its version has expired, so it needs no table id. */
    public TableMark mark() {
        return new TableMark(version, timeMillis, null);
    }

    public boolean isBetweenVersions() {
        return target == 0;
    }

    public boolean isWhole() {
        return target == version;
    }

    public boolean isFinished() {
        return isBetweenVersions() && version >= end;
    }

    /** The first version that is not yet planned in full. */
    public long firstVersion() {
        return isWhole() ? version : version + 1;
    }

    Cursor within(long newTarget, long newRank) {
        return new Cursor(version, timeMillis, binding, newTarget, newRank, end);
    }

    Cursor after(Manifest manifest, Binding newBinding) {
        return new Cursor(manifest.version(), manifest.timestamp().toEpochMilli(), newBinding, 0, 0, end);
    }

    public Cursor withEnd(long newEnd) {
        return new Cursor(version, timeMillis, binding, target, rank, newEnd);
    }
}
