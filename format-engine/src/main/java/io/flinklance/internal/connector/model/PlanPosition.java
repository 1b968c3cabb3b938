package io.flinklance.internal.connector.model;

/**
 * Says how far a table's changes have been planned. Planning may stop inside a version, so that a large one is planned only
 * as fast as it is read.
 *
 * @param version the last version that is planned to its end, or the one whose full scan is being planned
 * @param timeMillis its commit time, which tells a table that was made anew from the old one
 * @param binding the chosen columns in that version
 * @param partialVersion the version that is partly planned, or 0; during a full scan it equals {@code version}
 * @param offset where in the partly planned version to go on
 * @param end the last version to plan
 */
public record PlanPosition(
        long version, long timeMillis, BoundColumns binding, long partialVersion, long offset, long end) {
    public static final long NO_END = Long.MAX_VALUE;

    public boolean isBetweenVersions() {
        return partialVersion == 0;
    }

    /** Whether all rows of the version are being planned, rather than the changes after it. */
    public boolean isFullScan() {
        return partialVersion == version;
    }

    public boolean isFinished() {
        return isBetweenVersions() && version >= end;
    }

    /** Returns the first version that is not yet planned to its end. */
    public ReadPosition firstUnplanned() {
        return new ReadPosition(isFullScan() ? version : version + 1, isFullScan(), timeMillis);
    }

    public PlanPosition within(long newPartialVersion, long newOffset) {
        return new PlanPosition(version, timeMillis, binding, newPartialVersion, newOffset, end);
    }

    public PlanPosition withEnd(long newEnd) {
        return new PlanPosition(version, timeMillis, binding, partialVersion, offset, newEnd);
    }
}
