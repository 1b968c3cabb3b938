package io.flinklance.internal.connector;

import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.Manifest;
import java.time.Instant;
import java.util.Map;

/** One version of a {@link TargetTable}, with what a sink checks its input and its state against. */
public final class TargetVersion {
    final Manifest manifest;

    TargetVersion(Manifest manifest) {
        this.manifest = manifest;
    }

    public long version() {
        return manifest.version();
    }

    public Instant timestamp() {
        return manifest.timestamp();
    }

    public LanceSchema schema() {
        return manifest.schema();
    }

    public FileVersion fileVersion() {
        return manifest.fileVersion();
    }

    public boolean hasStableRowIds() {
        return manifest.hasStableRowIds();
    }

    public boolean hasRows() {
        return !manifest.fragments().isEmpty();
    }

    /** The entries that every Lance writer hands on to the next version, among them the markers of sinks. */
    public Map<String, String> config() {
        return manifest.config();
    }
}
