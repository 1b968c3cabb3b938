package io.flinklance.internal.connector.model;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Names the first version that a reader has yet to emit.
 *
 * @param fullScan all rows of the version are to be emitted, and not just the changes that it made
 * @param timeMillis when the oldest waiting work was committed, or 0 if that is not known
 */
public record ReadPosition(long version, boolean fullScan, long timeMillis) implements Serializable {
    public static ReadPosition fullScanOf(long version) {
        return new ReadPosition(version, true, 0);
    }

    public static ReadPosition changesOf(long version) {
        return new ReadPosition(version, false, 0);
    }

    public ReadPosition orEarlier(@Nullable ReadPosition other) {
        return other != null && (other.version < version || (other.version == version && other.fullScan))
                ? other
                : this;
    }

    @Override
    public String toString() {
        return (fullScan ? "a full scan" : "the changes") + " of version " + version;
    }
}
