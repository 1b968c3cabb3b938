package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.ChangedFiles;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The fragments that pass a planner's test, followed from version to version. On a grouped table only those that may have
 * changed are tested again, so that a plan after each checkpoint does not read the whole table.
 */
final class PromisingFragments {
    private final RoaringBitmap passing = new RoaringBitmap();
    private final RoaringBitmap withDeletedRows = new RoaringBitmap();

    /** The two sets are true of this version, except in the fragments that are in doubt. */
    private @Nullable Manifest followed;

    private final RoaringBitmap inDoubt = new RoaringBitmap();

    /** @param test may depend on the fragment and its files alone */
    void follow(TableContext table, Manifest manifest, Predicate<Fragment> test) {
        RoaringBitmap changed = followed == null
                ? null
                : ChangedFiles.fragmentsIfKnown(
                        table.groupManifests(),
                        followed,
                        manifest,
                        Stream.concat(followed.schema().fields().stream(), manifest.schema().fields().stream())
                                .toList());
        inDoubt.or(
                changed != null
                        ? changed
                        : RoaringBitmap.or(manifest.fragments().ids(), passing));
        followed = manifest;
        passing.andNot(inDoubt);
        withDeletedRows.andNot(inDoubt);
        manifest.fragments().withIds(inDoubt).filter(test).forEach(fragment -> {
            passing.add((int) fragment.id());
            if (fragment.deletedRows() > 0) {
                withDeletedRows.add((int) fragment.id());
            }
        });
        inDoubt.clear();
    }

    /** Has a fragment tested again, because the test has changed for it. */
    void doubt(long id) {
        inDoubt.add((int) id);
    }

    /** The caller must not change the result. */
    RoaringBitmap ids() {
        return passing;
    }

    /** Returns those of the {@link #ids} that have deleted rows. */
    RoaringBitmap withDeletedRows() {
        return withDeletedRows;
    }
}
