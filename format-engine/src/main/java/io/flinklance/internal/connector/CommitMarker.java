package io.flinklance.internal.connector;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes a commit happen once. Every attempt reads the marker from the version that it builds on, and writes the new one
 * into the same manifest as the rows.
 */
public interface CommitMarker {
    /** Whether an attempt that follows this version, or finds no table, would repeat the commit. It may refuse the version. */
    boolean isIn(@Nullable VersionDetails base);

    /** Edits the config of the version that the attempt makes. It is not called if that would be an empty table. */
    void addTo(Map<String, String> config, long version);

    /** Describes the new version to those who read the table's history. */
    Map<String, String> properties();
}
