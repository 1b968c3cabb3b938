package io.flinklance.internal.table.log;

import io.flinklance.CorruptDataException;
import io.flinklance.StorageException;
import io.flinklance.TableNotFoundException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The names in a table's {@code _versions} directory. It reads no manifest, and is safe from several threads.
 *
 * <p>Following the newest version must not cost more as history grows. A store that lists in order
 * answers with one short listing. Elsewhere the log probes forward from the newest version it knows,
 * and lists everything only when the directory changed in a way that the probes do not explain,
 * which is how a gap left by cleanup shows.
 *
 * <p>A table that is dropped and created again repeats the old one's version numbers. So each look also checks that the
 * newest manifest of the look before, the landmark, is still the same file.
 */
public final class VersionLog {
    private static final Logger LOG = LoggerFactory.getLogger(VersionLog.class);

    private static final String DIRECTORY = ManifestNaming.DIRECTORY;
    private static final String HINT = DIRECTORY + "/latest_version_hint.json";
    private static final Pattern HINTED_VERSION = Pattern.compile("\"version\"\\s*:\\s*(\\d{1,18})\\b");
    private static final int MAX_PROBES = 16;
    private static final int MAX_PROBED_RANGE = 256;

    /** A listing of this many usually shows the landmark too, which spares a request. */
    private static final int RECENT_VERSIONS = 16;
    /** This bounds how long a gap can hide from probes, behind a tagged version and a stale hint. */
    private static final long MAX_UNLISTED_NANOS = Duration.ofSeconds(60).toNanos();

    private final ObjectStore store;
    private final Runnable onReplaced;
    private volatile @Nullable LastLook lastLook;

    /**
     * @param recent the newest few, newest first, where the store lists them so
     * @param listed no other writer's version has been found by probing since the last listing
     */
    private record LastLook(
            ManifestLocation newest,
            List<ManifestLocation> recent,
            OptionalLong stamp,
            boolean listed,
            long listedAtNanos) {}

    /** @param onReplaced runs when the table may have been deleted and made anew */
    public VersionLog(ObjectStore store, Runnable onReplaced) {
        this.store = store;
        this.onReplaced = onReplaced;
    }

    /** Finds the newest version for a reader. It is empty if there is no table. */
    public Optional<ManifestLocation> newest() {
        return findNewest(false);
    }

    /** Finds the newest version with no reliance on probes, since a commit into a gap would be lost. */
    public Optional<ManifestLocation> newestForCommit() {
        return findNewest(true);
    }

    /** Returns the newest version as of the last look, if that was a short listing. It makes no request. */
    public Optional<ManifestLocation> lastListed() {
        LastLook known = lastLook;
        return known == null ? Optional.empty() : known.recent().stream().findFirst();
    }

    /** Lists the newest few versions, newest first. It is empty where no short listing finds them. */
    public synchronized List<ManifestLocation> recent(ManifestNaming naming) {
        return listsNewestFirst(naming) ? recent(store.list(DIRECTORY, null, RECENT_VERSIONS)) : List.of();
    }

    private List<ManifestLocation> recent(List<ObjectInfo> listed) {
        List<ManifestLocation> first = manifestsIn(listed);
        if (first.isEmpty() || first.get(0).naming() != ManifestNaming.V2) {
            return List.of();
        }
        setListed(first, OptionalLong.empty());
        return first;
    }

    private boolean listsNewestFirst(ManifestNaming naming) {
        return naming == ManifestNaming.V2 && store.listsInOrderCheaply();
    }

    private synchronized Optional<ManifestLocation> findNewest(boolean certain) {
        LastLook known = lastLook;
        ManifestNaming naming =
                known == null ? ManifestNaming.V2 : known.newest().naming();
        if (listsNewestFirst(naming)) {
            List<ObjectInfo> listed = store.list(DIRECTORY, null, RECENT_VERSIONS);
            if (listed.isEmpty()) {
                setListed(List.of(), OptionalLong.empty());
                return Optional.empty();
            }
            List<ManifestLocation> first = recent(listed);
            if (!first.isEmpty()) {
                return Optional.of(first.get(0));
            }
        } else if (known != null) {
            LastLook probed = probe(known, certain);
            if (probed != null) {
                lastLook = probed;
                return Optional.of(probed.newest());
            }
        }
        List<ManifestLocation> all = all();
        return all.isEmpty() ? Optional.empty() : Optional.of(all.get(all.size() - 1));
    }

    /** Returns null when only a listing can tell. */
    private @Nullable LastLook probe(LastLook known, boolean certain) {
        OptionalLong stamp = store.directoryStamp(DIRECTORY);
        boolean trusted = !certain && System.nanoTime() - known.listedAtNanos() < MAX_UNLISTED_NANOS;
        ManifestLocation start = known.newest();
        ManifestLocation newest = start;
        for (Optional<ManifestLocation> next = successor(start); next.isPresent(); next = successor(newest)) {
            newest = next.get();
            if (!trusted || newest.version() - start.version() > MAX_PROBES) {
                return null;
            }
        }
        boolean advanced = newest.version() > start.version();
        if (!advanced && stamp.isPresent()) {
            return stamp.equals(known.stamp()) && (known.listed() || trusted) ? known : null;
        }
        if (!trusted || !isStillThere(start, List.of()) || hint() > newest.version()) {
            return null;
        }
        return new LastLook(newest, List.of(), stamp, false, known.listedAtNanos());
    }

    /** Lists every version, the oldest first. */
    public synchronized List<ManifestLocation> all() {
        OptionalLong stamp = store.listsInOrderCheaply() ? OptionalLong.empty() : store.directoryStamp(DIRECTORY);
        List<ManifestLocation> found = new ArrayList<>();
        if (store.listsInOrderCheaply()) {
            found.addAll(page(null, Integer.MAX_VALUE));
        } else {
            store.listNames(DIRECTORY).forEach(name -> addIfManifest(name, -1, "", found));
        }
        if (found.stream().map(ManifestLocation::naming).distinct().count() > 1) {
            throw new CorruptDataException(store.describe(DIRECTORY) + " mixes both manifest naming schemes."
                    + " Finish the migration with Lance's migrate_manifest_paths_v2.");
        }
        found.sort(Comparator.comparingLong(ManifestLocation::version));
        int last = found.size() - 1;
        if (last >= 0 && found.get(last).tag().isEmpty()) {
            head(found.get(last).naming(), found.get(last).version()).ifPresent(tagged -> found.set(last, tagged));
        }
        List<ManifestLocation> newestFirst = new ArrayList<>(found);
        Collections.reverse(newestFirst);
        setListed(newestFirst, stamp);
        return found;
    }

    /** @param listed the newest first */
    private void setListed(List<ManifestLocation> listed, OptionalLong stamp) {
        LastLook known = lastLook;
        ManifestLocation newest = listed.isEmpty() ? null : listed.get(0);
        if (known != null
                && (newest == null
                        || newest.version() < known.newest().version()
                        || !isStillThere(known.newest(), listed))) {
            onReplaced.run();
        }
        List<ManifestLocation> recent = newest != null && listsNewestFirst(newest.naming())
                ? List.copyOf(listed.subList(0, Math.min(listed.size(), RECENT_VERSIONS)))
                : List.of();
        lastLook = newest == null ? null : new LastLook(newest, recent, stamp, true, System.nanoTime());
    }

    private boolean isStillThere(ManifestLocation landmark, List<ManifestLocation> listed) {
        return listed.stream()
                .filter(at -> at.version() == landmark.version() && !at.tag().isEmpty())
                .findFirst()
                .or(() -> head(landmark.naming(), landmark.version()))
                .filter(landmark::isSameFile)
                .isPresent();
    }

    /** Finds at most {@code limit} versions in [from, to), rising from the lowest. */
    public List<ManifestLocation> rising(long fromInclusive, long toExclusive, int limit) {
        ManifestLocation newest = newest().orElseThrow(this::notFound);
        long from = Math.max(fromInclusive, 1);
        long to = Math.min(toExclusive, newest.version() + 1);
        if (from >= to) {
            return List.of();
        }
        return consecutive(newest, from, from + Math.min(to - from, limit))
                .orElseGet(() -> listed(from, to).stream().limit(limit).toList());
    }

    /** Finds at most {@code limit} versions below the bound, nearest first. */
    public List<ManifestLocation> falling(long toExclusive, int limit) {
        ManifestLocation newest = newest().orElseThrow(this::notFound);
        long to = Math.min(toExclusive, newest.version() + 1);
        if (to <= 1) {
            return List.of();
        }
        return consecutive(newest, Math.max(1, to - limit), to).orElseGet(() -> listed(1, to)).stream()
                .sorted(Comparator.comparingLong(ManifestLocation::version).reversed())
                .limit(limit)
                .toList();
    }

    /** Finds all of [from, to) without a full listing. It is empty if one is missing or the range is long. */
    private Optional<List<ManifestLocation>> consecutive(ManifestLocation newest, long from, long to) {
        List<ManifestLocation> found = new ArrayList<>();
        if (from < newest.version() && listsNewestFirst(newest.naming())) {
            LastLook known = lastLook;
            List<ManifestLocation> recent = known == null ? List.of() : known.recent();
            found.addAll(
                    recent.stream().anyMatch(at -> at.version() <= from)
                            ? recent
                            : page(ManifestNaming.V2.fileName(to), (int) (to - from)));
            found.removeIf(location -> location.version() < from || location.version() >= to);
            Collections.reverse(found);
        } else if (to - from <= MAX_PROBED_RANGE) {
            try (Ahead<Optional<ManifestLocation>> each = store.overlap()
                    .ahead(
                            LongStream.range(from, to).iterator(),
                            version -> version == newest.version()
                                    ? Optional.of(newest)
                                    : head(newest.naming(), version))) {
                for (int asked = 0; each.hasNext() && found.size() == asked; asked++) {
                    each.next().ifPresent(found::add);
                }
            }
        }
        return found.size() == to - from ? Optional.of(found) : Optional.empty();
    }

    private List<ManifestLocation> listed(long from, long to) {
        return all().stream()
                .filter(at -> at.version() >= from && at.version() < to)
                .toList();
    }

    /** Says where a version would be, without asking whether it is there. */
    public ManifestLocation expected(long version) {
        LastLook known = lastLook;
        ManifestLocation newest = known != null ? known.newest() : newest().orElseThrow(this::notFound);
        return new ManifestLocation(version, newest.naming(), -1);
    }

    public Optional<ManifestLocation> find(long version) {
        return version < 1 ? Optional.empty() : head(expected(version).naming(), version);
    }

    /** Notes this process's own commit where {@link #recent} cannot, and leaves the hint that speeds up other readers. */
    public void committed(ManifestLocation location) {
        putHint(location);
        OptionalLong stamp = store.directoryStamp(DIRECTORY);
        ManifestLocation own = head(location.naming(), location.version()).orElse(location);
        synchronized (this) {
            if (lastLook == null || lastLook.newest().version() == location.version() - 1) {
                lastLook =
                        new LastLook(own, List.of(), stamp, lastLook == null || lastLook.listed(), System.nanoTime());
            }
        }
    }

    /**
     * Tells readers that probe forward of this version, before versions below it are removed in any order. One of them
     * could otherwise take a version whose successor went first for the newest.
     *
     * @return false if the store took no hint, as when it is full
     */
    public boolean hintBeforeGaps(ManifestLocation newest) {
        try {
            if (!listsNewestFirst(newest.naming()) && hint() < newest.version()) {
                putHint(newest);
            }
            return true;
        } catch (StorageException e) {
            LOG.info("Could not write {}. {}", store.describe(HINT), e.getMessage());
            return false;
        }
    }

    private void putHint(ManifestLocation newest) {
        store.put(HINT, ("{\"version\":" + newest.version() + "}").getBytes(StandardCharsets.UTF_8));
    }

    public TableNotFoundException notFound() {
        return new TableNotFoundException("There is no Lance table at " + store.uri() + ": it has no manifest under "
                + DIRECTORY + ". Check the path, or create the table by writing to it.");
    }

    /** Says which versions there are instead. */
    public VersionNotFoundException missing(long version) {
        List<ManifestLocation> all = all();
        if (all.isEmpty()) {
            throw notFound();
        }
        long oldest = all.get(0).version();
        long newest = all.get(all.size() - 1).version();
        return new VersionNotFoundException("Version " + version + " of " + store.uri()
                + (version >= 1 && version < newest ? " has expired" : " does not exist") + ". Choose from versions "
                + oldest + " to " + newest + (all.size() <= newest - oldest ? ", which have gaps." : "."));
    }

    private Optional<ManifestLocation> successor(ManifestLocation location) {
        return head(location.naming(), location.version() + 1);
    }

    private Optional<ManifestLocation> head(ManifestNaming naming, long version) {
        return store.head(naming.key(version))
                .map(info -> new ManifestLocation(version, naming, info.size(), info.tag()));
    }

    private List<ManifestLocation> page(@Nullable String afterName, int limit) {
        return manifestsIn(store.list(DIRECTORY, afterName, limit));
    }

    private static List<ManifestLocation> manifestsIn(List<ObjectInfo> listed) {
        List<ManifestLocation> found = new ArrayList<>();
        listed.forEach(info -> addIfManifest(info.name(), info.size(), info.tag(), found));
        return found;
    }

    private static void addIfManifest(String name, long size, String tag, List<ManifestLocation> found) {
        long version = ManifestNaming.versionOf(name);
        if (version >= 0) {
            found.add(new ManifestLocation(version, ManifestNaming.of(name), size, tag));
        }
    }

    /** The hint is only a reason to look harder, so an absent or garbled one counts as none. */
    private long hint() {
        Matcher hinted =
                HINTED_VERSION.matcher(new String(store.find(HINT).orElse(new byte[0]), StandardCharsets.UTF_8));
        return hinted.find() ? Long.parseLong(hinted.group(1)) : -1;
    }
}
