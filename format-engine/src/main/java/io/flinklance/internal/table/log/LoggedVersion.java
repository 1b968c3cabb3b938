package io.flinklance.internal.table.log;

import io.flinklance.table.Snapshot;
import java.util.List;

/** A snapshot that knows where the log found it, so that its manifest can be loaded ahead within a bound of bytes. */
public interface LoggedVersion {
    ManifestLocation location();

    /** The snapshots must be the engine's own. */
    static List<ManifestLocation> locationsOf(List<Snapshot> snapshots) {
        return snapshots.stream()
                .map(snapshot -> ((LoggedVersion) snapshot).location())
                .toList();
    }
}
