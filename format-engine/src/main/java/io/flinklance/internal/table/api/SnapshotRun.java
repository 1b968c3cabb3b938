package io.flinklance.internal.table.api;

import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.History;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Transaction;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Loads for the snapshots of one list. On a remote store, a caller who goes from one to its neighbour gets the next ones loaded
 * side by side. It is safe from several threads.
 */
final class SnapshotRun {
    /** The first step loads this many, so that a caller who compares two versions wastes little. */
    private static final int FIRST_COUNT = 4;

    private final History history;
    private final Overlap overlap;
    private final List<ManifestLocation> locations;
    private final Map<Long, Manifest> manifests = new ConcurrentHashMap<>();
    private final Map<Long, Transaction> transactions = new ConcurrentHashMap<>();
    private final AtomicInteger lastIndex = new AtomicInteger(-2);
    private volatile int count = FIRST_COUNT;
    private volatile boolean wantsTransactions;

    SnapshotRun(TableContext table, List<ManifestLocation> locations) {
        this.history = table.history();
        this.overlap = table.store().overlap();
        this.locations = locations;
    }

    ManifestLocation location(int index) {
        return locations.get(index);
    }

    Manifest manifest(int index) {
        ManifestLocation location = locations.get(index);
        int step = index - lastIndex.getAndSet(index);
        if (overlap.isParallel() && Math.abs(step) == 1 && !manifests.containsKey(location.version())) {
            prefetch(index, step);
        }
        Manifest early = manifests.remove(location.version());
        return early != null ? early : history.load(location);
    }

    Optional<Transaction> transaction(Manifest manifest) {
        wantsTransactions = true;
        return Optional.ofNullable(transactions.remove(manifest.version())).or(() -> history.transaction(manifest));
    }

    private void prefetch(int first, int step) {
        List<ManifestLocation> next = IntStream.iterate(first, at -> at >= 0 && at < locations.size(), at -> at + step)
                .limit(count)
                .mapToObj(locations::get)
                .toList();
        count = Overlap.WIDTH;
        List<ManifestLocation> fitting = new ArrayList<>();
        long room = History.AHEAD_BYTES;
        for (Iterator<ManifestLocation> sized = history.withSizes(next); sized.hasNext() && room > 0; ) {
            ManifestLocation location = sized.next();
            room -= location.size();
            if (room >= 0) {
                fitting.add(location);
            }
        }
        manifests.clear();
        transactions.clear();
        overlap.prefetch(
                fitting,
                location -> history.peek(location).ifPresent(manifest -> {
                    manifests.put(manifest.version(), manifest);
                    if (wantsTransactions) {
                        history.transaction(manifest).ifPresent(found -> transactions.put(manifest.version(), found));
                    }
                }));
    }
}
