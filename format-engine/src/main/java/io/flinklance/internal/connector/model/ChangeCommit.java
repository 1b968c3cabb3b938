package io.flinklance.internal.connector.model;

/**
 * The version that made a change.
 *
 * @param base the version it is compared with, or 0 for a full scan, which reads all of its rows
 */
public record ChangeCommit(long base, long version, long timeMillis) {
    public boolean isFullScan() {
        return base == 0;
    }

    /** The first version that a reader which stops short of this commit has yet to read. */
    public long firstVersion() {
        return isFullScan() ? version : base + 1;
    }
}
