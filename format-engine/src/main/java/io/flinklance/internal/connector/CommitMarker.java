package io.flinklance.internal.connector;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes a commit happen once. Every attempt reads the marker from the version that it builds on, and writes the new one
 * into the same manifest as the rows.
 */
public interface CommitMarker {
    /** Tells whether the base of an attempt has the commit already. It throws to refuse that base. */
    boolean isIn(@Nullable VersionDetails base);

    /** Edits the config of the version that the attempt makes.  */
    void addTo(Map<String, String> config, long version);

    /** Describes the new version to those who read the table's history. */
    Map<String, String> properties();
}
