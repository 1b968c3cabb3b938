package io.flinklance.internal.table.commit;

import io.flinklance.CommitOutcomeUnknownException;
import io.flinklance.LanceException;
import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts one attempt's manifest, and finds out whether it has joined the table's history. */
final class ManifestPut {
    private static final Logger LOG = LoggerFactory.getLogger(ManifestPut.class);

    private static final int MAX_PUTS = 5;

    private final TableContext table;
    private final ObjectStore store;
    private final @Nullable ManifestLocation base;
    private final Manifest manifest;
    private final byte[] bytes;
    private final ManifestLocation location;

    ManifestPut(TableContext table, @Nullable ManifestLocation base, Manifest manifest) {
        this.table = table;
        this.store = table.store();
        this.base = base;
        this.manifest = manifest;
        this.bytes = table.history().codec().encode(manifest);
        this.location = new ManifestLocation(
                manifest.version(), base == null ? ManifestNaming.V2 : base.naming(), bytes.length);
    }

    int size() {
        return bytes.length;
    }

    /**
     * Returns false if another writer was first, or the table was replaced.
     *
     * @param generation the history's, from before the manifest was made
     * @param witness a fragment that the manifest adds, if nothing kept expiry from freeing its number
     */
    boolean land(long generation, @Nullable Fragment witness) {
        return put() && confirm(generation, witness);
    }

    /** Returns whether the key now holds these bytes. Repeating the put also shuts out a late first one. */
    private boolean put() {
        String key = location.key();
        StorageException last = null;
        for (int puts = 0; puts < MAX_PUTS; puts++) {
            try {
                // "Exists" may be the store's answer to its own retry of our put.
                return store.putIfAbsent(key, bytes) || Arrays.equals(store.get(key), bytes);
            } catch (ObjectNotFoundException e) {
                throw unknown("cleanup has removed that version", e);
            } catch (StorageException e) {
                last = e;
                if (!Committer.pause(10L << puts)) {
                    throw unknown("the commit was interrupted", e);
                }
            }
        }
        throw unknown("the store keeps failing", last);
    }

    /** Returns false if the manifest had landed in a dropped or replaced table, from which it has been taken back. */
    private boolean confirm(long generation, @Nullable Fragment witness) {
        long version = location.version();
        try {
            List<ManifestLocation> recent = table.log().recent(location.naming());
            if (base != null && !isStillThere(base, recent)) {
                // Cleanup spares the transaction of the newest version, and a drop does not. The order matters: a
                // cleanup that takes it has left later versions for the listing to find.
                boolean transactionGone =
                        manifest.transactionKey().flatMap(store::head).isEmpty();
                // A put that was held up long enough can land on a number that cleanup has freed.
                if (hasLater(table.log().all())) {
                    throw unknown("its parent expired and later versions exist", null);
                }
                if (transactionGone) {
                    withdraw();
                    return false;
                }
            } else if (witness != null && hasLater(recent) && !nextVersionHas(witness)) {
                throw unknown("later versions exist, and the next does not show its rows", null);
            }
            table.history().remember(manifest, generation);
            if (recent.isEmpty()) {
                table.log().committed(location);
            }
        } catch (CommitOutcomeUnknownException e) {
            throw e;
        } catch (StorageException e) {
            LOG.warn("Version {} of {} is committed, but the store failed afterwards", version, table.uri(), e);
        }
        return true;
    }

    private boolean isStillThere(ManifestLocation parent, List<ManifestLocation> recent) {
        return recent.stream().anyMatch(parent::isSameFile)
                || table.log().find(parent.version()).filter(parent::isSameFile).isPresent();
    }

    private boolean hasLater(List<ManifestLocation> versions) {
        return versions.stream().anyMatch(other -> other.version() > location.version());
    }

    /** No other writer knows the name of a file that was written for this commit, unless it has built on it. */
    private boolean nextVersionHas(Fragment added) {
        Set<String> paths = added.rootFiles().stream().map(DataFile::path).collect(Collectors.toSet());
        try {
            Manifest next = table.history().tryLoad(location.version() + 1).orElse(null);
            Fragment there = next == null ? null : next.fragment(added.id());
            return next != null
                    && there != null
                    && table.resolver(next, next.schema()).filesOf(there).stream()
                            .anyMatch(file -> paths.contains(file.path()));
        } catch (LanceException e) {
            throw unknown("later versions exist, and the next cannot be read", e);
        }
    }

    private void withdraw() {
        try {
            if (Arrays.equals(store.find(location.key()).orElse(null), bytes)) {
                store.delete(location.key());
            }
        } catch (StorageException e) {
            throw unknown("the table was replaced, and the store failed to remove it", e);
        }
    }

    private CommitOutcomeUnknownException unknown(String reason, @Nullable Exception cause) {
        return new CommitOutcomeUnknownException(store.describe(location.key()), reason, cause);
    }
}
