package io.flinklance.internal.table.changes;

import io.flinklance.LanceException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.ChangedFiles;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.lineage.FragmentDiff;
import io.flinklance.internal.table.lineage.Transition;
import io.flinklance.internal.table.log.History;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Gives one poll the transitions of consecutive snapshots. On a remote store their manifests are loaded ahead, and each pair is
 * compared as soon as it is there, which fetches the transaction, pages and group manifests that planning it will need.
 */
final class TransitionsAhead implements AutoCloseable {
    /** The files of at most this many fragments of a version are looked up ahead. Larger versions pay for their own requests. */
    private static final int MAX_FRAGMENTS = 64;

    /** @param diff is null unless it was worked out ahead */
    record Compared(Transition transition, @Nullable FragmentDiff diff) {}

    /** @param manifest is empty if the version is gone */
    private record LoadedManifest(ManifestLocation location, Optional<Manifest> manifest) {}

    private record ManifestPair(Manifest before, Manifest after, long bytes) {}

    private final TableContext table;
    private final List<ManifestLocation> locations;
    private final int maxVersions;
    private final long deadlineNanos;
    private final long generation;
    private @Nullable Ahead<LoadedManifest> manifests;
    private @Nullable Ahead<Compared> transitions;

    /** No manifest is asked for ahead after the deadline, nor more than {@code maxVersions}. */
    TransitionsAhead(TableContext table, List<ManifestLocation> locations, int maxVersions, long deadlineNanos) {
        this.table = table;
        this.locations = locations;
        this.maxVersions = maxVersions;
        this.deadlineNanos = deadlineNanos;
        this.generation = table.history().generation();
    }

    /** Whether the time is up, and no version is left that has been paid for already. */
    boolean isOver() {
        return isLate() && (transitions == null || !transitions.hasNext());
    }

    private boolean isLate() {
        return System.nanoTime() - deadlineNanos > 0;
    }

    /** The calls must follow the order of the snapshots, and leave none out after the first. */
    Compared next(Manifest base, long target, LanceSchema columns) {
        if (transitions == null && table.store().overlap().isParallel()) {
            transitions = start(base, target, columns);
        }
        if (transitions == null || !transitions.hasNext()) {
            return new Compared(new Transition(table, base, table.manifest(target)), null);
        }
        Compared next = transitions.next();
        table.history().remember(next.transition().after(), generation);
        return next;
    }

    private Ahead<Compared> start(Manifest base, long target, LanceSchema columns) {
        History history = table.history();
        Iterator<ManifestLocation> sized = history.withSizes(locations.stream()
                .filter(at -> at.version() >= target)
                .limit(maxVersions)
                .toList());
        Iterator<ManifestLocation> inTime = new Iterator<>() {
            private boolean late;

            @Override
            public boolean hasNext() {
                return !late && sized.hasNext();
            }

            @Override
            public ManifestLocation next() {
                late = isLate();
                return sized.next();
            }
        };
        Ahead<LoadedManifest> loading = history.ahead(inTime, at -> new LoadedManifest(at, history.peek(at)));
        manifests = loading;
        Iterator<ManifestPair> pairs = new Iterator<>() {
            private Manifest last = base;

            @Override
            public boolean hasNext() {
                return loading.hasNext();
            }

            @Override
            public ManifestPair next() {
                LoadedManifest loaded = loading.next();
                Manifest before = last;
                last = loaded.manifest()
                        .orElseThrow(() -> table.log().missing(loaded.location().version()));
                return new ManifestPair(
                        before, last, Math.max(0, loaded.location().size()));
            }
        };
        return table.store()
                .overlap()
                .aheadWithin(
                        History.AHEAD_BYTES, ManifestPair::bytes, pairs, pair -> compare(pair, columns), unused -> {});
    }

    private Compared compare(ManifestPair pair, LanceSchema columns) {
        Transition transition = new Transition(table, pair.before(), pair.after());
        try {
            FragmentDiff diff = FragmentDiff.of(transition);
            if (!pair.before().schema().equals(pair.after().schema())) {
                transition.effect();
            }
            lookUp(pair.before(), columns, diff.removed.stream().map(FragmentDiff.FragmentRows::fragment));
            lookUp(pair.after(), columns, diff.added.stream().map(FragmentDiff.FragmentRows::fragment));
            lookUpRewritten(pair, columns);
            return new Compared(transition, diff);
        } catch (LanceException planningMeetsItInItsPlace) {
            return new Compared(transition, null);
        }
    }

    private void lookUpRewritten(ManifestPair pair, LanceSchema columns) {
        List<LanceField> changed = ChangedFiles.columns(pair.before(), pair.after(), columns);
        RoaringBitmap ids = changed.isEmpty()
                ? null
                : ChangedFiles.fragments(table.groupManifests(), pair.before(), pair.after(), changed);
        if (ids != null) {
            RoaringBitmap first = ids.limit(MAX_FRAGMENTS);
            table.store()
                    .overlap()
                    .forEach(
                            List.of(pair.before(), pair.after()),
                            side -> lookUp(side, columns, side.fragments().withIds(first)));
        }
    }

    private void lookUp(Manifest manifest, LanceSchema columns, Stream<Fragment> fragments) {
        ColumnGroups groups = manifest.groups();
        long lastGrouped = groups == null
                ? -1
                : groups.refs().stream()
                        .mapToLong(GroupRef::maxFragmentId)
                        .max()
                        .orElse(-1);
        List<Fragment> grouped = fragments
                .limit(MAX_FRAGMENTS)
                .filter(fragment -> fragment.id() <= lastGrouped)
                .toList();
        if (!grouped.isEmpty()) {
            FileResolver resolver = table.resolver(manifest, columns);
            grouped.forEach(resolver::filesOf);
        }
    }

    @Override
    public void close() {
        if (manifests != null) {
            manifests.close();
        }
        if (transitions != null) {
            transitions.close();
        }
    }
}
