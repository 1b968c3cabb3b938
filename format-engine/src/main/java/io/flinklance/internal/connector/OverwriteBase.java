package io.flinklance.internal.connector;

import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.ReplacedVersion;
import java.io.Serializable;

/** The version whose rows an overwrite replaces, fixed when its job is built. Rows committed after it are kept. */
public record OverwriteBase(ReplacedVersion replaced) implements Serializable {
    /** @param wasRead whether the job computes its rows from that version */
    public static OverwriteBase at(OpenTable table, long version, boolean wasRead) {
        Manifest manifest = table.context().manifest(version);
        return new OverwriteBase(ReplacedVersion.of(manifest, wasRead));
    }

    /** Stands for a table that was not found. */
    public static OverwriteBase none(boolean wasRead) {
        return new OverwriteBase(ReplacedVersion.of(null, wasRead));
    }
}
