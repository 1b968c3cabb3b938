package io.flinklance.internal.table.api;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.table.Snapshot;
import io.flinklance.table.Snapshots;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Selects snapshots from the version log. Only a selection by time reads manifests. */
public final class LazySnapshots implements Snapshots {
    private final TableContext table;

    public LazySnapshots(TableContext table) {
        this.table = table;
    }

    @Override
    public List<Snapshot> list() {
        List<ManifestLocation> all = table.log().all();
        if (all.isEmpty()) {
            throw table.log().notFound();
        }
        return snapshots(all.stream());
    }

    @Override
    public Snapshot latest() {
        return snapshots(Stream.of(table.log().newest().orElseThrow(table.log()::notFound)))
                .get(0);
    }

    @Override
    public List<Snapshot> within(long fromInclusive, long toExclusive) {
        return snapshots(table.log().rising(fromInclusive, toExclusive, Integer.MAX_VALUE).stream());
    }

    @Override
    public List<Snapshot> laterThan(long fromInclusive, int limit) {
        return snapshots(table.log().rising(fromInclusive, Long.MAX_VALUE, positive(limit)).stream());
    }

    @Override
    public List<Snapshot> earlierThan(long toExclusive, int limit) {
        return snapshots(table.log().falling(toExclusive, positive(limit)).stream());
    }

    @Override
    public List<Snapshot> withinTimestamp(Instant fromInclusive, Instant toExclusive) {
        return byTime(fromInclusive, toExclusive, false, Integer.MAX_VALUE);
    }

    @Override
    public List<Snapshot> laterThanTimestamp(Instant fromInclusive, int limit) {
        return byTime(fromInclusive, null, false, positive(limit));
    }

    @Override
    public List<Snapshot> earlierThanTimestamp(Instant toExclusive, int limit) {
        return byTime(null, toExclusive, true, positive(limit));
    }

    private List<Snapshot> byTime(@Nullable Instant from, @Nullable Instant to, boolean newestFirst, int limit) {
        List<ManifestLocation> found = new ArrayList<>(table.history().committedWithin(from, to));
        if (newestFirst) {
            Collections.reverse(found);
        }
        return snapshots(found.stream().limit(limit));
    }

    private List<Snapshot> snapshots(Stream<ManifestLocation> locations) {
        List<ManifestLocation> listed = locations.toList();
        SnapshotRun run = new SnapshotRun(table, listed);
        return IntStream.range(0, listed.size())
                .<Snapshot>mapToObj(index -> new LazySnapshot(table, run, index))
                .toList();
    }

    private static int positive(int limit) {
        if (limit < 1) {
            throw new IllegalArgumentException("The limit must be at least 1, not " + limit + ".");
        }
        return limit;
    }
}
