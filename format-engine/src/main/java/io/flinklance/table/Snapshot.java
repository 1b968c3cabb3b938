package io.flinklance.table;

import java.time.Instant;
import java.util.Optional;

/**
 * The location of one version's manifest. The methods that need the manifest load it on first use
 * and share that load. It is safe to use from several threads.
 */
public interface Snapshot {
    /** Returns the version number, without reading a manifest. */
    long version();

    /** Returns the bytes of the manifest, or of a grouped table's root, without reading it. */
    long manifestSize();

    Instant timestamp();

    ManifestInfo manifest();

    /** The result is empty if the writer recorded no transaction, or if its file is gone. */
    Optional<TransactionInfo> transaction();

    TableVersion checkout();
}
