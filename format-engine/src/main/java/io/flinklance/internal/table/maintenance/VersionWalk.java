package io.flinklance.internal.table.maintenance;

import io.flinklance.LanceException;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.Pending;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.ChangedEntries;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.log.History;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Shows a series of manifests in order, on the caller's thread. From a remote store it reads them ahead, and with them the
 * pages and group manifests in which each differs from the one before, so that the visitor finds these in the cache.
 */
final class VersionWalk {

    /** A larger change would push out of the cache what was loaded for the versions before it. */
    private static final int MAX_FRAGMENTS_AHEAD = 10_000;

    interface VersionVisitor {
        /**
         * Returns false to end the walk.
         *
         * @param manifest gives or throws what {@link History#read} did
         */
        boolean visit(ManifestLocation location, Pending<Optional<Manifest>> manifest);
    }

    private final TableContext table;
    private final @Nullable Manifest baseline;
    private final Consumer<String> onNewGroup;

    /**
     * @param baseline a further version in which the visitor looks the changed fragments up
     * @param onNewGroup may be run ahead, on any thread, with the key of a group manifest that the version before does not have
     */
    VersionWalk(TableContext table, @Nullable Manifest baseline, Consumer<String> onNewGroup) {
        this.table = table;
        this.baseline = baseline;
        this.onNewGroup = onNewGroup;
    }

    VersionWalk(TableContext table, @Nullable Manifest baseline) {
        this(table, baseline, key -> {});
    }

    void over(List<ManifestLocation> versions, VersionVisitor visitor) {
        try (Ahead<ReadManifest> read = table.history().ahead(versions, this::read);
                Ahead<ReadManifest> loaded = table.store()
                        .overlap()
                        .aheadWithin(
                                History.AHEAD_BYTES,
                                step -> Math.max(0, step.next().location().size()),
                                steps(read),
                                this::load,
                                unused -> {})) {
            while (loaded.hasNext()) {
                ReadManifest next = loaded.next();
                if (!visitor.visit(next.location(), next.outcome())) {
                    return;
                }
            }
        }
    }

    /** @param manifest null if it is gone or could not be read */
    private record ReadManifest(
            ManifestLocation location,
            Pending<Optional<Manifest>> outcome,
            @Nullable Manifest manifest) {}

    private record WalkStep(@Nullable Manifest before, ReadManifest next) {}

    private ReadManifest read(ManifestLocation at) {
        Pending<Optional<Manifest>> outcome =
                Overlap.NONE.start(() -> table.history().read(at.key()));
        try {
            return new ReadManifest(at, outcome, outcome.get().orElse(null));
        } catch (LanceException thrownInItsTurn) {
            return new ReadManifest(at, outcome, null);
        }
    }

    private Iterator<WalkStep> steps(Iterator<ReadManifest> manifests) {
        return new Iterator<>() {
            private @Nullable Manifest before = baseline;

            @Override
            public boolean hasNext() {
                return manifests.hasNext();
            }

            @Override
            public WalkStep next() {
                WalkStep step = new WalkStep(before, manifests.next());
                before = step.next().manifest() != null ? step.next().manifest() : before;
                return step;
            }
        };
    }

    private ReadManifest load(WalkStep step) {
        Manifest manifest = step.next().manifest();
        if (manifest != null && manifest.groups() != null && table.store().isRemote()) {
            try {
                load(step.before(), manifest);
            } catch (LanceException expectedAgain) {
                // The visitor meets the same failure in its proper place.
            }
        }
        return step.next();
    }

    private static List<GroupRef> beyond(List<GroupRef> groups, List<GroupRef> others) {
        Set<String> known = new HashSet<>(Set.of(""));
        others.forEach(group -> known.add(group.path()));
        return groups.stream().filter(group -> known.add(group.path())).toList();
    }

    private void load(@Nullable Manifest before, Manifest manifest) {
        ColumnGroups groups = Objects.requireNonNull(manifest.groups());
        ColumnGroups earlier = before == null ? null : before.groups();
        List<GroupRef> had = earlier == null ? List.of() : earlier.refs();
        List<GroupRef> gained = beyond(groups.refs(), had);
        List<GroupRef> lost = beyond(had, groups.refs());
        Overlap overlap = table.store().overlap();
        overlap.forEach(Stream.concat(gained.stream(), lost.stream()).toList(), table.groupManifests()::load);
        Set<String> newKeys = new HashSet<>();
        gained.forEach(group -> newKeys.addAll(table.groupManifests().keysOf(group)));
        lost.forEach(group -> table.groupManifests().keysOf(group).forEach(newKeys::remove));
        overlap.forEach(newKeys, onNewGroup);
        if (before == null) {
            return;
        }
        RoaringBitmap ids = manifest.fragments().idsThatMayDiffer(before.fragments());
        ids.or(ChangedEntries.of(table.groupManifests(), manifest, before).fragmentIds());
        if (!ids.isEmpty() && ids.getLongCardinality() <= MAX_FRAGMENTS_AHEAD) {
            List<Manifest> compared =
                    baseline == null ? List.of(before, manifest) : List.of(before, manifest, baseline);
            overlap.forEach(compared, version -> {
                FileResolver resolver = table.resolver(version, version.schema());
                version.fragments().withIds(ids).forEach(resolver::filesOf);
            });
        }
    }
}
