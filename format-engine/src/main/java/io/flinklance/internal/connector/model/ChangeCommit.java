package io.flinklance.internal.connector.model;

/**
 * Identifies the version that made a change.
 *
 * @param base the version it is compared with, or 0 for a full scan, which reads all of its rows
 */
public record ChangeCommit(long base, long version, long timeMillis) {
    public boolean isFullScan() {
        return base == 0;
    }

    /** Says where a reader stands that has emitted everything before this commit. */
    public ReadPosition readPosition() {
        return new ReadPosition(isFullScan() ? version : base + 1, isFullScan(), timeMillis);
    }
}
