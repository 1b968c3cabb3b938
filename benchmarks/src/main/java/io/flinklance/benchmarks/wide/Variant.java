package io.flinklance.benchmarks.wide;

import io.flinklance.benchmarks.support.Arguments;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.roaringbitmap.RoaringBitmap;

/** The kinds of grouped table whose appends are measured. Only the plain one is read, so only it has its files. */
enum Variant {
    PLAIN(Figure.APPEND_BYTES, Figure.READ_AFTER_APPEND, Figure.READ_AFTER_FOLD),
    DELETIONS(Figure.APPEND_BYTES_WITH_DELETIONS, Figure.READ_WITH_DELETIONS, Figure.READ_WITH_DELETIONS),
    STABLE_ROW_IDS(Figure.APPEND_BYTES_WITH_ROW_IDS, Figure.READ_WITH_ROW_IDS, Figure.READ_WITH_ROW_IDS),
    MANY_COLUMNS(Figure.APPEND_BYTES_WITH_MANY_COLUMNS, Figure.READ_WITH_MANY_COLUMNS, Figure.READ_WITH_MANY_COLUMNS);

    private static final int MANY = 10_000;

    private final Figure appendBytes;
    private final Figure readAfterAppend;
    private final Figure readAfterFold;

    Variant(Figure appendBytes, Figure readAfterAppend, Figure readAfterFold) {
        this.appendBytes = appendBytes;
        this.readAfterAppend = readAfterAppend;
        this.readAfterFold = readAfterFold;
    }

    Figure appendBytes() {
        return appendBytes;
    }

    Figure readAfterAppend() {
        return readAfterAppend;
    }

    Figure readAfterFold() {
        return readAfterFold;
    }

    /** Makes the table, and returns a source of fragments to append. */
    Supplier<Fragment> create(Path directory, Arguments arguments, int fragments) {
        int rows = arguments.integer("rows-per-fragment");
        WideTables files = new WideTables(directory, arguments.integer("columns"), rows, false);
        Supplier<Fragment> newFragment = this == PLAIN ? files::newFragment : files::fragmentWithoutFile;
        try (TableContext table = WideTables.open(directory)) {
            files.createGrouped(table, fragments, this == STABLE_ROW_IDS, newFragment);
            if (this == MANY_COLUMNS) {
                new Committer(table).commit(draft -> draft.setSchema(WideTables.schema(MANY)));
                return new WideTables(directory, MANY, rows, false)::fragmentWithoutFile;
            }
        }
        if (this == DELETIONS) {
            deleteFromEach(directory, fragments);
        }
        return newFragment;
    }

    private static void deleteFromEach(Path directory, int fragments) {
        CountingStore store =
                new CountingStore(ObjectStores.open(directory.toString(), WideTables.storageOptions(false))) {
                    @Override
                    public void put(String key, byte[] data) {
                        if (!key.startsWith(DeletionFile.DIRECTORY)) {
                            super.put(key, data);
                        }
                    }
                };
        try (TableContext table = TableContext.isolated(store)) {
            for (int first = 0; first < fragments; first += WideTables.FRAGMENTS_PER_COMMIT) {
                int from = first;
                int to = Math.min(fragments, first + WideTables.FRAGMENTS_PER_COMMIT);
                new Committer(table).commit(draft -> {
                    for (int id = from; id < to; id++) {
                        draft.delete(id, RoaringBitmap.bitmapOf(0));
                    }
                });
            }
        }
    }
}
