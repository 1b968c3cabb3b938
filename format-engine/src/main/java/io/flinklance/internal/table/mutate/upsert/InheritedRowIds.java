package io.flinklance.internal.table.mutate.upsert;

import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.manifest.RowLineage;
import io.flinklance.internal.table.mutate.key.IndexedRows;
import io.flinklance.internal.table.mutate.key.KeyIndex;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.LongStream;

/**
 * The stable ids and creation versions that one file's rows take from the rows that they replace, as in Lance's updates.
 */
final class InheritedRowIds {
    private static final long NO_ID = -1;

    private final long[] ids;
    private final long[] createdAt;
    private final long version;

    private InheritedRowIds(int rows, long version) {
        this.ids = new long[rows];
        this.createdAt = new long[rows];
        this.version = version;
        Arrays.fill(ids, NO_ID);
        Arrays.fill(createdAt, version);
    }

    /** Returns one for each file. */
    static List<InheritedRowIds> of(Overlap overlap, long version, KeyIndex index, List<Upserter.NewRows> files) {
        List<InheritedRowIds> inherited = new ArrayList<>();
        // Rows are grouped by old fragment, so that each one's sequences are walked once. A pair is the old offset
        // above the heir's number among the rows of all files.
        Map<IndexedRows, LongStream.Builder> pairs = new HashMap<>();
        int[] firstRows = new int[files.size() + 1];
        for (int file = 0; file < files.size(); file++) {
            int rows = Math.toIntExact(files.get(file).file().rows());
            inherited.add(new InheritedRowIds(rows, version));
            firstRows[file + 1] = Math.addExact(firstRows[file], rows);
            for (int offset = 0; offset < rows; offset++) {
                int heir = firstRows[file] + offset;
                index.predecessor(
                        files.get(file).indexed(),
                        offset,
                        (old, oldOffset) -> pairs.computeIfAbsent(old, o -> LongStream.builder())
                                .add(pair(oldOffset, heir)));
            }
        }
        // A fragment's sequences may be objects of their own. No two fragments have an heir in common.
        overlap.forEach(
                pairs.entrySet(),
                heirs -> handDown(
                        heirs.getKey().fragment(),
                        heirs.getValue().build().sorted().toArray(),
                        firstRows,
                        inherited));
        return inherited;
    }

    private static void handDown(Fragment old, long[] pairs, int[] firstRows, List<InheritedRowIds> files) {
        int[] offsets = Arrays.stream(pairs)
                .mapToInt(pair -> (int) (pair >>> Integer.SIZE))
                .toArray();
        long[] oldIds = RowIdCodec.rowIds(old, offsets);
        long[] oldCreatedAt = RowIdCodec.createdAt(old, offsets);
        for (int i = 0; i < pairs.length; i++) {
            int heir = (int) pairs[i];
            int found = Arrays.binarySearch(firstRows, heir);
            int file = found >= 0 ? found : -found - 2;
            files.get(file).ids[heir - firstRows[file]] = oldIds[i];
            files.get(file).createdAt[heir - firstRows[file]] = oldCreatedAt[i];
        }
    }

    private static long pair(int high, int low) {
        return (long) high << Integer.SIZE | low;
    }

    /** Counts the rows that inherit nothing. */
    long newRows() {
        return Arrays.stream(ids).filter(id -> id == NO_ID).count();
    }

    /**
     * Returns a number for each row, whose lower half is its offset. They sort the rows that inherit by falling id, and
     * then the new ones in the order in which they were written.
     *
     * <p>Rising ids could be a bitmap. But when Lance 7 compacts such a fragment after the one that its rows came from,
     * it keeps the bitmap, whose holes then hide that fragment's rows from its indices.
     */
    long[] sortKeys() {
        long[] sorted = Arrays.stream(ids).filter(id -> id != NO_ID).sorted().toArray();
        long[] keys = new long[ids.length];
        Arrays.setAll(
                keys, offset -> pair(ids[offset] == NO_ID ? 0 : -1 - Arrays.binarySearch(sorted, ids[offset]), offset));
        return keys;
    }

    /**
     * Returns the lineage of a fragment of these rows.
     *
     * @param writtenOffset gives the offset in the written file for each offset in the fragment
     */
    RowLineage lineage(IntUnaryOperator writtenOffset, long firstNewId) {
        long[] orderedIds = new long[ids.length];
        long[] orderedCreatedAt = new long[ids.length];
        long nextId = firstNewId;
        for (int offset = 0; offset < ids.length; offset++) {
            int written = writtenOffset.applyAsInt(offset);
            orderedIds[offset] = ids[written] == NO_ID ? nextId++ : ids[written];
            orderedCreatedAt[offset] = createdAt[written];
        }
        return RowIdCodec.of(orderedIds, orderedCreatedAt, version);
    }
}
