package io.flinklance.internal.table.mutate.key;

import io.flinklance.internal.table.manifest.Fragment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The rows of one fragment, or of one file that is about to become a fragment, as the key index knows them. */
public final class IndexedRows {
    /** The fragments without deletions share this, which may be a million. */
    private static final RoaringBitmap NO_ROWS = new RoaringBitmap();

    final int id;
    /** With the number of rows, this digest of their paths tells whether a fragment still has the keys that were indexed. */
    private final UUID keyFiles;
    /** The rows have no fragment while they are pending. */
    @Nullable
    Fragment fragment;
    /** The fragment has deleted these rows, so the index may have forgotten them. It is never changed in place. */
    RoaringBitmap deleted = NO_ROWS;
    /** A pending row or removal has claimed the keys of these rows, so the index may have forgotten them too. */
    private @Nullable RoaringBitmap replaced;
    /** The fragment as the latest commit attempt left it. */
    @Nullable
    Fragment drafted;
    /** With stable row ids, this refers each pending row to the table's row that it replaces, or holds 0. */
    long @Nullable [] predecessors;

    IndexedRows(int id, List<String> keyFiles) {
        this.id = id;
        this.keyFiles = digest(keyFiles);
    }

    boolean hasKeyFiles(List<String> paths) {
        return keyFiles.equals(digest(paths));
    }

    private static UUID digest(List<String> paths) {
        return UUID.nameUUIDFromBytes(String.join("\n", paths).getBytes(StandardCharsets.UTF_8));
    }

    /** Returns whether it is the first offset that the pending changes delete. */
    boolean replace(int offset) {
        boolean first = replaced == null;
        if (replaced == null) {
            replaced = new RoaringBitmap();
        }
        replaced.add(offset);
        return first;
    }

    boolean isReplaced(int offset) {
        return replaced != null && replaced.contains(offset);
    }

    void deleteReplaced() {
        deleted = replaced == null ? deleted : RoaringBitmap.or(deleted, replaced);
        replaced = null;
    }

    long reference(int offset) {
        return ((long) id << 32) | offset;
    }

    public Fragment fragment() {
        if (fragment == null) {
            throw new IllegalStateException("Pending rows have no fragment yet");
        }
        return fragment;
    }

    /** The offsets in the fragment's deletion file. The caller must not change them. */
    public RoaringBitmap deleted() {
        return deleted;
    }

    /** The offsets that the pending changes delete. */
    public RoaringBitmap replaced() {
        return replaced == null ? new RoaringBitmap() : replaced;
    }

    /** Notes what a commit attempt made of these rows, which saves reading that back if the attempt wins. */
    public void drafted(@Nullable Fragment outcome) {
        drafted = outcome;
    }
}
