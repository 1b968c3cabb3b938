package io.flinklance.internal.table.overwrite;

import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.manifest.Manifest;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The version whose rows an overwrite replaces.
 *
 * @param seen null if there was no table
 * @param wasRead whether the new rows were computed from it; if not, it is the version that was newest at the start
 */
public record ReplacedVersion(@Nullable TableMark seen, boolean wasRead) implements Serializable {
    /** @param manifest null if there is no table */
    public static ReplacedVersion of(@Nullable Manifest manifest, boolean wasRead) {
        return new ReplacedVersion(manifest == null ? null : TableMark.of(manifest), wasRead);
    }

    /** Returns 0 if there was no table. */
    long version() {
        return seen == null ? 0 : seen.version();
    }

    boolean is(Manifest manifest) {
        return TableMark.of(manifest).equals(seen);
    }
}
