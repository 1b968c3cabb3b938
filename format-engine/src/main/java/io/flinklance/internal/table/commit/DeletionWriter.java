package io.flinklance.internal.table.commit;

import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.BasePath;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Writes the deletion files of one commit. An attempt that deletes the same rows of a fragment which the winner left
 * alone takes the earlier attempt's file, and makes no request. It is safe from several threads.
 */
final class DeletionWriter {
    private final TableContext table;
    private final StagedObjects staged;
    private final Map<DeletionBase, MergedDeletions> merged = new ConcurrentHashMap<>();

    /**
     * This is all that a deletion file depends on, besides the offsets to add.
     *
     * @param generation differs after a drop of the table, which takes the files with it
     */
    private record DeletionBase(
            long generation,
            long fragmentId,
            long physicalRows,
            @Nullable DeletionFile deletion) {}

    /** @param left null if no row is left */
    private record MergedDeletions(
            RoaringBitmap offsets, @Nullable DeletionFile left, int bytesWritten) {}

    DeletionWriter(TableContext table, StagedObjects staged) {
        this.table = table;
        this.staged = staged;
    }

    /** Returns the fragment without the offsets, or nothing if no row is left. */
    Optional<Fragment> delete(
            Fragment fragment,
            RoaringBitmap offsets,
            Map<String, RoaringBitmap> known,
            List<BasePath> bases,
            long readVersion) {
        if (offsets.isEmpty()) {
            return Optional.of(fragment).filter(whole -> whole.liveRows() > 0);
        }
        if (Integer.toUnsignedLong(offsets.last()) >= fragment.physicalRows()) {
            throw new IllegalArgumentException("Fragment " + fragment.id() + " has no offset " + offsets.last());
        }
        DeletionBase base = new DeletionBase(
                table.history().generation(), fragment.id(), fragment.physicalRows(), fragment.deletion());
        MergedDeletions result = merged.get(base);
        if (result == null || !result.offsets().equals(offsets)) {
            result = merge(fragment, offsets.clone(), known, bases, readVersion);
            merged.put(base, result);
        }
        DeletionFile file = result.left();
        if (file == null) {
            return Optional.empty();
        }
        if (result.bytesWritten() > 0) {
            staged.reuse(file.key(fragment.id()), result.bytesWritten());
        }
        return Optional.of(fragment.withDeletion(file));
    }

    private MergedDeletions merge(
            Fragment fragment,
            RoaringBitmap offsets,
            Map<String, RoaringBitmap> known,
            List<BasePath> bases,
            long readVersion) {
        DeletionFile present = fragment.deletion();
        RoaringBitmap before = present == null ? null : known.get(present.key(fragment.id()));
        RoaringBitmap deleted =
                RoaringBitmap.or(before != null ? before : Deletions.read(table, bases, fragment), offsets);
        long count = deleted.getLongCardinality();
        if (count == fragment.physicalRows()) {
            return new MergedDeletions(offsets, null, 0);
        }
        if (count == fragment.deletedRows()) {
            return new MergedDeletions(offsets, fragment.deletion(), 0);
        }
        long id = UUID.randomUUID().getLeastSignificantBits();
        DeletionFile file = new DeletionFile(true, readVersion, id, count, DataFile.NO_BASE);
        byte[] bytes = Deletions.encode(deleted);
        staged.putReusable(file.key(fragment.id()), bytes);
        return new MergedDeletions(offsets, file, bytes.length);
    }
}
