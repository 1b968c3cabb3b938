package io.flinklance.internal.file.read.layout;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.io.StoredColumn;
import io.flinklance.internal.file.read.io.StoredPage;
import io.flinklance.internal.proto.LayoutProto;
import java.util.BitSet;

/** Knows where each chunk of a mini-block page lies, and which values and rows it holds. */
final class ChunkTable {
    private static final int MAX_CHUNK_VALUES = 1 << 20;

    private final int count;
    private final long[] positions;
    private final long[] firstValues;

    /** Each entry counts the rows that start before its chunk. */
    private final long[] firstRows;

    /** The chunks whose last row goes on in the next. */
    private final BitSet unfinished = new BitSet();

    /** An entry holds the logarithm of the value count in its low four bits, and above them the size in words, less one. */
    ChunkTable(StoredPage page, LayoutProto.MiniBlockLayout layout) {
        Slice entries = page.bytesOf(0);
        int width = layout.getLargeChunks() ? Integer.BYTES : Short.BYTES;
        this.count = entries.length() / width;
        check(count > 0 && count <= page.buffer(1).size() / Long.BYTES, "a chunk table does not fit its page");
        this.positions = new long[count + 1];
        this.firstValues = new long[count + 1];
        for (int i = 0; i < count; i++) {
            long entry = entries.number((long) i * width, width);
            positions[i + 1] = positions[i] + ((entry >>> 4) + 1) * Long.BYTES;
            firstValues[i + 1] = firstValues[i] + (1L << (entry & 15));
        }
        firstValues[count] = layout.getItemCount();
        this.firstRows = layout.hasRepetition() ? readRowIndex(page, layout.getRowIndexDepth()) : firstValues;
        check(firstRows[count] == page.rowCount(), "a page and its chunks differ in their number of rows");
    }

    /** Per chunk the index holds the number of rows that end in it and the number of items left over. */
    private long[] readRowIndex(StoredPage page, int depth) {
        check(depth > 0, "a page of lists has no row index");
        Slice index = page.bytesOf(page.buffers().size() - 1);
        long[] rows = new long[count + 1];
        long ended = 0;
        for (int i = 0; i < count; i++) {
            long at = i * (depth + 1L) * Long.BYTES;
            ended += Damage.atMost(index.number(at, Long.BYTES), Integer.MAX_VALUE, "a chunk's row count");
            unfinished.set(i, index.number(at + Long.BYTES, Long.BYTES) != 0);
            rows[i + 1] = ended + (unfinished.get(i) ? 1 : 0);
        }
        return rows;
    }

    /** Returns the chunk in which a row starts. */
    int chunkOf(long row) {
        return StoredColumn.lastAtMost(firstRows, count, row);
    }

    /** Returns the chunk in which a row ends, or one shortly after. */
    int lastChunkOf(long row) {
        int chunk = chunkOf(row);
        return unfinished.get(chunk) && row == firstRows[chunk + 1] - 1 ? chunkOf(row + 1) : chunk;
    }

    long position(int chunk) {
        return positions[chunk];
    }

    long firstRow(int chunk) {
        return firstRows[chunk];
    }

    boolean endsInsideRow(int chunk) {
        return unfinished.get(chunk);
    }

    int valueCount(int chunk) {
        return Damage.atMost(firstValues[chunk + 1] - firstValues[chunk], MAX_CHUNK_VALUES, "a chunk's value count");
    }
}
