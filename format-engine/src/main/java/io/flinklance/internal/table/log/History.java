package io.flinklance.internal.table.log;

import io.flinklance.CorruptDataException;
import io.flinklance.LanceException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.schema.OpaqueBytes;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.OneLoadAtATime;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.ManifestCodec;
import io.flinklance.internal.table.manifest.PageSource;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.internal.table.manifest.TransactionCodec;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Loads a table's manifests and transactions, keeping the last few. It is safe from several threads. */
public final class History {
    /** This is enough for a reader that compares neighbours beside a writer on the same handle. */
    private static final int KEPT_MANIFESTS = 3;

    private static final int KEPT_TIMES = 256;

    /** The manifests that are loaded ahead of one consumer have at most this size in the store. */
    public static final long AHEAD_BYTES = 8 << 20;

    private final ObjectStore store;
    private final VersionLog log;
    private final ManifestCodec codec;
    private final Map<Long, Manifest> recent = new LinkedHashMap<>(16, 0.75f, true);
    private final Map<Long, Long> commitTimes = new LinkedHashMap<>(16, 0.75f, true);
    private final OneLoadAtATime<String> loads = new OneLoadAtATime<>();
    private final SeenSchemas schemas = new SeenSchemas();

    /** It rises whenever all that is kept is forgotten, so that a manifest read before is not kept afterwards. */
    private long generation;

    public History(ObjectStore store, PageSource pages) {
        this.codec = new ManifestCodec(pages);
        this.store = store;
        this.log = new VersionLog(store, this::forget);
    }

    public VersionLog log() {
        return log;
    }

    public ManifestCodec codec() {
        return codec;
    }

    public SeenSchemas schemas() {
        return schemas;
    }

    /** @throws VersionNotFoundException if it has expired since it was found */
    public Manifest load(ManifestLocation location) {
        return tryLoad(location).orElseThrow(() -> log.missing(location.version()));
    }

    /** It is empty if the version has expired or is yet to come. */
    public Optional<Manifest> tryLoad(long version) {
        return tryLoad(log.expected(version));
    }

    /** A version that was loaded lately may still be returned after it has expired. */
    public Optional<Manifest> tryLoad(ManifestLocation location) {
        return kept(location)
                .or(() -> loads.run(store.describe(location.key()), () -> {
                    long readIn = generation();
                    Optional<Manifest> loaded = peek(location);
                    loaded.ifPresent(manifest -> remember(manifest, readIn));
                    return loaded;
                }));
    }

    /** Works as {@link #tryLoad} does but keeps nothing, so that a pass over many versions does not push out the newest. */
    public Optional<Manifest> peek(ManifestLocation location) {
        return kept(location)
                .or(() -> read(location.key()).map(manifest -> {
                    if (manifest.version() != location.version()) {
                        throw new CorruptDataException(
                                "Manifest " + store.describe(location.key()) + " is damaged: it is named for version "
                                        + location.version() + " but holds version " + manifest.version() + ".");
                    }
                    return manifest;
                }));
    }

    private synchronized Optional<Manifest> kept(ManifestLocation location) {
        return Optional.ofNullable(recent.get(location.version()));
    }

    /** Applies a function that loads a version's manifest ahead of its consumer, bounded by the sizes of the manifests. */
    public <T> Ahead<T> ahead(List<ManifestLocation> locations, Function<ManifestLocation, T> function) {
        return ahead(withSizes(locations), function);
    }

    /** Works as the other {@code ahead} does, for locations that have been through {@link #withSizes}. */
    public <T> Ahead<T> ahead(Iterator<ManifestLocation> sized, Function<ManifestLocation, T> function) {
        return store.overlap().aheadWithin(AHEAD_BYTES, at -> Math.max(0, at.size()), sized, function, result -> {});
    }

    /** On a remote store, asks for the sizes that no listing has given, for a few locations at a time. */
    public Iterator<ManifestLocation> withSizes(List<ManifestLocation> locations) {
        if (!store.isRemote()) {
            return locations.iterator();
        }
        return IntStream.iterate(0, at -> at < locations.size(), at -> at + Overlap.WIDTH)
                .mapToObj(at -> locations.subList(at, Math.min(locations.size(), at + Overlap.WIDTH)))
                .flatMap(some -> (some.size() == 1 || some.stream().allMatch(at -> at.size() >= 0)
                                ? some
                                : store.overlap().map(some, this::withSize))
                        .stream())
                .iterator();
    }

    /** Searches with probes that each load a manifest of about this size, which is negative if it is not known. */
    public <T> Bisection<T> bisection(long manifestBytes, LongFunction<T> probe) {
        boolean fit = manifestBytes >= 0 && manifestBytes <= AHEAD_BYTES / Bisection.MAX_PROBES;
        return new Bisection<>(fit ? store.overlap() : Overlap.NONE, probe);
    }

    /** On a remote store, adds the versions in this range to {@link #schemas} side by side, for a walk that needs them all. */
    public void prefetchSchemas(long fromInclusive, long toExclusive) {
        LongPredicate isUnseen = version -> schemas.of(version).isEmpty();
        if (!store.overlap().isParallel()) {
            return;
        }
        List<Long> few = LongStream.range(fromInclusive, toExclusive)
                .filter(isUnseen)
                .limit(KEPT_MANIFESTS + 1)
                .boxed()
                .toList();
        // Only a listing tells how many more fit the memory.
        List<ManifestLocation> unseen = few.size() <= KEPT_MANIFESTS
                ? few.stream().map(log::expected).toList()
                : log.rising(fromInclusive, toExclusive, Integer.MAX_VALUE).stream()
                        .filter(at -> isUnseen.test(at.version()))
                        .toList();
        if (unseen.size() < 2) {
            return;
        }

        long readIn = generation();
        try (Ahead<Optional<Manifest>> manifests =
                ahead(few.size() <= KEPT_MANIFESTS ? unseen.iterator() : withSizes(unseen), this::peek)) {
            manifests.forEachRemaining(found -> found.ifPresent(manifest -> noteSchema(manifest, readIn)));
        }
    }

    private synchronized void noteSchema(Manifest manifest, long since) {
        if (since == generation) {
            schemas.note(manifest.version(), manifest.schema());
        }
    }

    private ManifestLocation withSize(ManifestLocation location) {
        return location.size() >= 0 ? location : log.find(location.version()).orElse(location);
    }

    /** Returns nothing if the manifest is gone. This bypasses the cache, which would outlive the file and is needed by commits. */
    public Optional<Manifest> read(String key) {
        try {
            return store.find(key).map(bytes -> codec.decode(bytes, store.describe(key)));
        } catch (ObjectNotFoundException schemaBaseIsGone) {
            if (store.head(key).isPresent()) {
                throw schemaBaseIsGone;
            }
            return Optional.empty();
        }
    }

    /** Asks the store, since a manifest in memory can outlive its version, but not the pages and files that it names. */
    public boolean hasExpired(Manifest manifest) {
        return log.find(manifest.version()).isEmpty();
    }

    /** Returns the error for an object of a version that is gone: a {@link VersionNotFoundException} if that has expired. */
    public LanceException explain(Manifest manifest, ObjectNotFoundException missing) {
        return !hasExpired(manifest)
                ? missing
                : new VersionNotFoundException(
                        "Version " + manifest.version() + " of " + store.uri() + " expired while it was being read: "
                                + missing.location()
                                + " does not exist. Read a newer version, and tag it or keep versions for longer.",
                        missing);
    }

    /** It is empty if there is no table. */
    public Optional<Manifest> newest() {
        // Cleanup beside other commits can remove a version between finding and loading it.
        return log.newest()
                .map(found -> tryLoad(found)
                        .orElseGet(() -> load(log.newestForCommit().orElse(found))));
    }

    /** Returns the versions that were committed within the bounds, oldest first. A null bound is open. */
    public List<ManifestLocation> committedWithin(@Nullable Instant fromInclusive, @Nullable Instant toExclusive) {
        List<ManifestLocation> versions = log.all();
        while (!versions.isEmpty()) {
            try {
                return new TimeSearch(this, versions, at -> load(at).timestamp()).within(fromInclusive, toExclusive);
            } catch (VersionNotFoundException expiredDuringSearch) {
                List<ManifestLocation> left = log.all();
                if (left.equals(versions)) {
                    throw expiredDuringSearch;
                }
                versions = left;
            }
        }
        throw log.notFound();
    }

    /** It is empty if the writer recorded none, or its file is gone. */
    public Optional<Transaction> transaction(Manifest manifest) {
        OpaqueBytes inline = manifest.inlineTransaction();
        if (inline != null) {
            return Optional.of(TransactionCodec.decode(
                    inline.toByteArray(), "version " + manifest.version() + " of " + store.uri()));
        }
        return manifest.transactionKey()
                .flatMap(key -> store.find(key).map(bytes -> TransactionCodec.decode(bytes, store.describe(key))));
    }

    /** The version's commit time in epoch milliseconds. It is empty once the version has expired. */
    public Optional<Long> commitTime(long version) {
        synchronized (this) {
            Long known = commitTimes.get(version);
            if (known != null) {
                return Optional.of(known);
            }
        }
        return tryLoad(version).map(manifest -> manifest.timestamp().toEpochMilli());
    }

    /** A caller takes this before it makes a manifest, and passes it to {@link #remember}. */
    public synchronized long generation() {
        return generation;
    }

    /** Keeps a manifest, unless the table may have been replaced since that generation. */
    public synchronized void remember(Manifest manifest, long since) {
        if (since == generation) {
            schemas.note(manifest.version(), manifest.schema());
            keep(recent, manifest.version(), manifest, KEPT_MANIFESTS);
            keep(commitTimes, manifest.version(), manifest.timestamp().toEpochMilli(), KEPT_TIMES);
        }
    }

    private static <V> void keep(Map<Long, V> kept, long version, V value, int limit) {
        kept.put(version, value);
        if (kept.size() > limit) {
            kept.remove(kept.keySet().iterator().next());
        }
    }

    private synchronized void forget() {
        generation++;
        schemas.clear();
        recent.clear();
        commitTimes.clear();
    }
}
