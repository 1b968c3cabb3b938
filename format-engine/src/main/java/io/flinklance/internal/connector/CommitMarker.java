package io.flinklance.internal.connector;

import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes a commit happen once. Every attempt reads the marker from the version that it builds on, and writes the new one
 * into the same manifest as the rows.
 */
public interface CommitMarker {
    /** Tells whether the base of an attempt has the commit already. It throws to refuse that base. */
    boolean isIn(@Nullable VersionDetails base);

    /**
     * Puts the marker into the version that the attempt makes.
     *
     * @param config that version's entries, which show each edit at once
     * @param edit sets an entry, or removes it if the value is null
     */
    void addTo(long version, Map<String, String> config, BiConsumer<String, @Nullable String> edit);

    /** Describes the new version to those who read the table's history. */
    Map<String, String> properties();
}
