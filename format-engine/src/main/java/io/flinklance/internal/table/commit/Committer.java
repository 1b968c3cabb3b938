package io.flinklance.internal.table.commit;

import io.flinklance.CommitConflictException;
import io.flinklance.CommitOutcomeUnknownException;
import io.flinklance.LanceException;
import io.flinklance.StorageException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This is the only code that makes versions. It applies an operation to the newest version and puts the next manifest
 * if it is absent. An attempt has three outcomes:
 *
 * <ul>
 *   <li>done;
 *   <li>lost the race, or the table was replaced under it: its metadata objects are removed and the operation is
 *       applied to the winner;
 *   <li>unknown: the same bytes are put again until the store says who owns the version.
 * </ul>
 *
 * <p>Data files are the caller's and are never deleted here. Nothing that fails after a commit is done
 * undoes it or is thrown, except doubt that it joined the table's history.
 */
public final class Committer {
    private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
    private static final int MAX_ATTEMPTS = 200;
    private static final int LOSSES_BEFORE_CLAIM = 2;
    private static final int MAX_PUTS = 5;

    private final TableContext table;
    private final ObjectStore store;

    public Committer(TableContext table) {
        this.table = table;
        this.store = table.store();
    }

    /**
     * Makes at most one version for the operation. One with its new columns may come {@linkplain Draft#needsSchemaFirst
     * before}, and one that folds a grouped table's root after.
     *
     * @throws CommitOutcomeUnknownException if it may have landed; after any other failure it has not
     */
    public CommitResult commit(Operation operation) {
        CommitResult result = commitOnce(operation);
        Manifest made = result.manifest();
        if (result.committed() && made != null && RootSize.needsFold(table, made)) {
            try {
                commitOnce(draft -> {
                    if (RootSize.needsFold(table, draft.base())) {
                        draft.fold();
                    }
                });
            } catch (LanceException e) {
                LOG.warn("Could not fold the root of {}; the next commit will try again", table.uri(), e);
            }
        }
        return result;
    }

    private CommitResult commitOnce(Operation operation) {
        try (CommitTurn turn = new CommitTurn(store)) {
            turn.yieldToClaim();
            for (int losses = 0; losses < MAX_ATTEMPTS; losses++) {
                if (losses >= LOSSES_BEFORE_CLAIM) {
                    turn.claim();
                }
                CommitResult result = attempt(operation, losses);
                if (result != null) {
                    return result;
                }
            }
        }
        throw new CommitConflictException("Other writers got to " + table.uri() + " first " + MAX_ATTEMPTS
                + " times in a row, and nothing was committed. Have them commit less often.");
    }

    /** Returns null when another writer was first. */
    private @Nullable CommitResult attempt(Operation operation, int losses) {
        ManifestLocation newest = table.log().newestForCommit().orElse(null);
        Manifest base = newest == null ? null : table.history().tryLoad(newest).orElse(null);
        if (newest != null && base == null) {
            return null;
        }
        long generation = table.history().generation();
        StagedObjects staged = new StagedObjects(store);
        boolean mayHaveLanded = false;
        try {
            Draft draft = new Draft(table, base, staged);
            operation.apply(draft);
            if (!draft.isEdited()) {
                return new CommitResult(base, false, losses, 0, 0);
            }
            boolean schemaFirst = draft.needsSchemaFirst();
            if (schemaFirst) {
                LanceSchema grown = draft.schema();
                staged.discard();
                draft = new Draft(table, base, staged);
                draft.setSchema(grown);
            }
            Manifest next = draft.finish();
            byte[] bytes = table.history().codec().encode(next);
            // Drafting takes time, in which cleanup could have freed the next number again. From here on
            // the transaction file, which no manifest names yet, keeps our expiry from doing so.
            if (isOutdated(newest)) {
                return null;
            }
            ManifestNaming naming = newest == null ? ManifestNaming.V2 : newest.naming();
            ManifestLocation location = new ManifestLocation(next.version(), naming, bytes.length);
            mayHaveLanded = true;
            if (!put(location.key(), bytes) || !confirm(newest, location, next, bytes, generation)) {
                mayHaveLanded = false;
                return null;
            }
            table.rowIdGrowth().committed(next, bytes.length);
            return schemaFirst
                    ? attempt(operation, losses)
                    : new CommitResult(next, true, losses, staged.bytes() + bytes.length, staged.groupManifests());
        } catch (ObjectNotFoundException | VersionNotFoundException expired) {
            if (!mayHaveLanded && isOutdated(newest)) {
                return null;
            }
            throw expired;
        } finally {
            if (!mayHaveLanded) {
                staged.discard();
            }
        }
    }

    private boolean isOutdated(@Nullable ManifestLocation base) {
        ManifestLocation newest = table.log().newestForCommit().orElse(null);
        return newest == null ? base != null : base == null || !newest.isSameFile(base);
    }

    /** Returns whether the key now holds these bytes. Repeating the put also shuts out a late first one. */
    private boolean put(String key, byte[] bytes) {
        StorageException last = null;
        for (int puts = 0; puts < MAX_PUTS; puts++) {
            try {
                // "Exists" may be the store's answer to its own retry of our put.
                return store.putIfAbsent(key, bytes) || Arrays.equals(store.get(key), bytes);
            } catch (ObjectNotFoundException e) {
                throw new CommitOutcomeUnknownException(store.describe(key), "cleanup has removed that version", e);
            } catch (StorageException e) {
                last = e;
                if (!pause(10L << puts)) {
                    throw new CommitOutcomeUnknownException(store.describe(key), "the commit was interrupted", e);
                }
            }
        }
        throw new CommitOutcomeUnknownException(store.describe(key), "the store keeps failing", last);
    }

    /** Returns false if the manifest had landed in a dropped or replaced table, from which it has been taken back. */
    private boolean confirm(
            @Nullable ManifestLocation base,
            ManifestLocation location,
            Manifest manifest,
            byte[] bytes,
            long generation) {
        long version = location.version();
        try {
            ManifestLocation parent =
                    base == null ? null : table.log().find(base.version()).orElse(null);
            if (base != null && (parent == null || !parent.isSameFile(base))) {
                // Cleanup spares the transaction of the newest version, and a drop does not. The order matters: a
                // cleanup that takes it has left later versions for the listing to find.
                boolean transactionGone =
                        manifest.transactionKey().flatMap(store::head).isEmpty();
                // A put that was held up long enough can land on a number that cleanup has freed.
                if (table.log().all().stream().anyMatch(other -> other.version() > version)) {
                    throw new CommitOutcomeUnknownException(
                            store.describe(location.key()), "its parent expired and later versions exist", null);
                }
                if (transactionGone) {
                    withdraw(location, bytes);
                    return false;
                }
            }
            table.history().remember(manifest, generation);
            table.log().committed(location, parent);
        } catch (CommitOutcomeUnknownException e) {
            throw e;
        } catch (StorageException e) {
            LOG.warn("Version {} of {} is committed, but the store failed afterwards", version, table.uri(), e);
        }
        return true;
    }

    private void withdraw(ManifestLocation location, byte[] bytes) {
        try {
            if (Arrays.equals(store.find(location.key()).orElse(null), bytes)) {
                store.delete(location.key());
            }
        } catch (StorageException e) {
            throw new CommitOutcomeUnknownException(
                    store.describe(location.key()), "the table was replaced, and the store failed to remove it", e);
        }
    }

    /** Returns false if the thread was interrupted. */
    static boolean pause(long millis) {
        try {
            Thread.sleep(millis);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
