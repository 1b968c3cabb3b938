package io.flinklance.internal.table.mutate.key;

import io.flinklance.internal.table.manifest.Fragment;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The rows of one fragment, or of one file that is about to become a fragment, as the key index knows them. */
public final class IndexedRows {
    final int id;
    /** With the number of rows, these tell whether a fragment still has the keys that were indexed. */
    final List<String> keyFiles;
    /** The rows have no fragment while they are pending. */
    @Nullable
    Fragment fragment;
    /** The fragment has deleted these rows, so the index may have forgotten them. */
    RoaringBitmap deleted = new RoaringBitmap();
    /** A pending row or removal has claimed the keys of these rows, so the index may have forgotten them too. */
    RoaringBitmap replaced = new RoaringBitmap();
    /** The fragment as the latest commit attempt left it. */
    @Nullable
    Fragment drafted;
    /** With stable row ids, this refers each pending row to the table's row that it replaces, or holds 0. */
    long @Nullable [] predecessors;

    IndexedRows(int id, List<String> keyFiles) {
        this.id = id;
        this.keyFiles = keyFiles;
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

    /** The offsets that the pending changes delete. */
    public RoaringBitmap replaced() {
        return replaced;
    }

    /** Notes what a commit attempt made of these rows, which saves reading that back if the attempt wins. */
    public void drafted(@Nullable Fragment outcome) {
        drafted = outcome;
    }
}
