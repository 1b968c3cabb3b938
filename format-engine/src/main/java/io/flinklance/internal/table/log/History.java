package io.flinklance.internal.table.log;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.flinklance.CorruptDataException;
import io.flinklance.internal.connector.model.TableReplacedException;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.ManifestCodec;
import io.flinklance.internal.table.manifest.Transaction;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Loads a table's manifests and transactions, keeping the last few. Safe from several threads. */
public final class History {
    /** Enough for a reader that compares neighbours beside a writer on the same handle. */
    private static final int KEPT_MANIFESTS = 3;

    private static final int KEPT_TIMES = 256;

    private final ObjectStore store;
    private final VersionLog log;
    private final ManifestCodec codec = new ManifestCodec();
    private final Map<Long, Manifest> recent = new LinkedHashMap<>(16, 0.75f, true);
    private final Map<Long, Long> commitTimes = new LinkedHashMap<>(16, 0.75f, true);
    private final SchemaRuns schemas = new SchemaRuns();

    /** Rises whenever all that is kept is forgotten, so that a manifest read before is not kept afterwards. */
    private long generation;

    public History(ObjectStore store) {
        this.store = store;
        this.log = new VersionLog(store, this::forget);
    }

    public VersionLog log() {
        return log;
    }

    public ManifestCodec codec() {
        return codec;
    }

    public SchemaRuns schemas() {
        return schemas;
    }

    /** @throws VersionNotFoundException if it has expired since it was found */
    public Manifest load(Location location) {
        return tryLoad(location).orElseThrow(() -> log.missing(location.version()));
    }

    /** A version that was loaded lately may still be returned after it has expired. */
    public Optional<Manifest> tryLoad(Location location) {
        synchronized (recent) {
            Manifest kept = recent.get(location.version());
            if (kept != null) {
                return Optional.of(kept);
            }
        }
        long readIn = generation();
        String file = store.describe(location.key());
        Manifest manifest;
        try {
            manifest = codec.decode(store.get(location.key()), file);
        } catch (ObjectNotFoundException gone) {
            return Optional.empty();
        }
        if (manifest.version() != location.version()) {
            throw new CorruptDataException("Manifest " + file + " is damaged: it is named for version "
                    + location.version() + " but holds version " + manifest.version() + ".");
        }
        remember(manifest, readIn);
        return Optional.of(manifest);
    }

    /** Empty if there is no table. */
    public Optional<Manifest> newest() {
        // Cleanup beside other commits can remove a version between finding and loading it.
        return log.newest()
                .map(found -> tryLoad(found)
                        .orElseGet(() -> load(log.newestForCommit().orElse(found))));
    }

    /** Empty if the writer recorded none, or its file is gone. */
    public Optional<Transaction> transaction(Manifest manifest) {
        ByteString inline = manifest.inlineTransaction();
        if (inline != null) {
            return Optional.of(Transaction.decode(inline, "version " + manifest.version() + " of " + store.uri()));
        }
        try {
            return manifest.transactionKey()
                    .map(key ->
                            Transaction.decode(UnsafeByteOperations.unsafeWrap(store.get(key)), store.describe(key)));
        } catch (ObjectNotFoundException gone) {
            return Optional.empty();
        }
    }

    /**
     * Whether the marked version is now another one than was seen. False once it has expired. The answer is as recent
     * as the last look at the {@link #log}.
     */
    public boolean contradicts(TableMark seen) {
        return commitTime(seen.version())
                .filter(time -> time != seen.timeMillis())
                .isPresent();
    }

    /**
     * Checks that the newest version belongs to the table that was seen.
     *
     * @param newest as just found; null if there is no table
     * @return false if that cannot be told, because the table has no id and the marked version has expired
     * @throws TableReplacedException if it does not
     */
    public boolean requireSameTable(TableMark seen, @Nullable Manifest newest) {
        if (newest == null || newest.version() < seen.version()) {
            throw new TableReplacedException(
                    store.uri(),
                    "it was at version " + seen.version() + ", and now "
                            + (newest == null ? "there is no table" : "it is at version " + newest.version()));
        }
        String id = seen.tableId();
        boolean idsDiffer = id != null && !id.equals(newest.tableId());
        Optional<Long> time = commitTime(seen.version());
        // A writer may have cleared the config, so an id that is missing counts only when nothing else can tell.
        if (time.isPresent()
                ? time.get() != seen.timeMillis()
                        || (idsDiffer && !newest.tableId().isEmpty())
                : idsDiffer) {
            throw new TableReplacedException(
                    store.uri(), "it does not continue version " + seen.version() + " as that was seen");
        }
        return time.isPresent() || (id != null && !id.isEmpty());
    }

    private Optional<Long> commitTime(long version) {
        synchronized (recent) {
            Long known = commitTimes.get(version);
            if (known != null) {
                return Optional.of(known);
            }
        }
        return tryLoad(log.expected(version))
                .map(manifest -> manifest.timestamp().toEpochMilli());
    }

    /** To be taken before a manifest is made, for {@link #remember}. */
    public long generation() {
        synchronized (recent) {
            return generation;
        }
    }

    /** Keeps a manifest, unless the table may have been replaced since that generation. */
    public void remember(Manifest manifest, long since) {
        synchronized (recent) {
            if (since == generation) {
                schemas.note(manifest.version(), manifest.schema());
                keep(recent, manifest.version(), manifest, KEPT_MANIFESTS);
                keep(commitTimes, manifest.version(), manifest.timestamp().toEpochMilli(), KEPT_TIMES);
            }
        }
    }

    private static <V> void keep(Map<Long, V> kept, long version, V value, int limit) {
        kept.put(version, value);
        if (kept.size() > limit) {
            kept.remove(kept.keySet().iterator().next());
        }
    }

    private void forget() {
        synchronized (recent) {
            generation++;
            schemas.clear();
            recent.clear();
            commitTimes.clear();
        }
    }
}
