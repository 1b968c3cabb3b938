package io.flinklance.internal.table.commit;

import io.flinklance.internal.table.manifest.Manifest;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of a commit. The counts cover the version that it made, not a fold that followed.
 *
 * @param manifest the new version; if nothing was committed, the newest one, or null without a table
 * @param retries races lost on the way
 */
public record CommitResult(
        @Nullable Manifest manifest, boolean committed, int retries, long metadataBytes, int groupsWritten) {

    public long version() {
        return manifest == null ? 0 : manifest.version();
    }
}
