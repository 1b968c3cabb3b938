package io.flinklance.internal.table.overwrite;

import io.flinklance.internal.table.lineage.TableMark;
import io.flinklance.internal.table.manifest.Manifest;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The version whose rows an overwrite replaces.
 *
 * @param seen null if there was no table
 * @param wasRead whether the new rows were computed from it
 */
public record ReplacedVersion(@Nullable TableMark seen, boolean wasRead) implements Serializable {
    public static ReplacedVersion read(Manifest manifest) {
        return new ReplacedVersion(TableMark.of(manifest), true);
    }

    /** The version that was newest at the start of an overwrite that does not read its table. */
    public static ReplacedVersion unread(Manifest manifest) {
        return new ReplacedVersion(TableMark.of(manifest), false);
    }

    /** The overwrite found no table at its start. */
    public static ReplacedVersion none(boolean wasRead) {
        return new ReplacedVersion(null, wasRead);
    }

    /** Returns 0 if there was no table. */
    long version() {
        return seen == null ? 0 : seen.version();
    }

    boolean is(Manifest manifest) {
        return TableMark.of(manifest).equals(seen);
    }
}
