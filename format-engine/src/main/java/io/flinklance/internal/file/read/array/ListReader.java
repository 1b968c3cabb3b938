package io.flinklance.internal.file.read.array;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.PageReader;
import io.flinklance.internal.file.read.io.RowReader;
import io.flinklance.internal.file.read.io.StoredColumn;
import io.flinklance.internal.file.read.io.StoredPage;
import io.flinklance.internal.file.read.vector.ListBuilder;
import io.flinklance.internal.file.read.vector.VariableWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.ArrayProto.ArrayEncoding;
import java.util.function.ObjIntConsumer;

/** Reads a column of list ends, and the items that they point at from the columns that follow it. */
final class ListReader implements RowReader {
    private final StoredColumn stored;
    private final RowReader ends;
    private final RowReader items;
    private final VectorBuilder builder;
    private final ObjIntConsumer<int[]> appendStarts;

    /** Each entry counts the items in all pages before its own. */
    private final long[] firstItems;

    static ListReader ofLists(StoredColumn stored, RowReader items, ListBuilder builder) {
        return new ListReader(stored, items, builder, (starts, count) -> {
            for (int i = 0; i < count; i++) {
                builder.open(true);
                builder.addItems(starts[i + 1] - starts[i]);
            }
        });
    }

    /** Before 0.14, Lance stored strings and binaries as lists of bytes. */
    static ListReader ofStrings(StoredColumn stored, StoredColumn bytes, VariableWidthBuilder builder) {
        RowReader items = bytes.reader(page -> {
            ByteSource source = new ArrayDecoders(page, false).bytes(ArrayDecoders.parse(page.encoding()), Byte.SIZE);
            return (first, count, expectedEnd) -> {
                page.readAheadTo(expectedEnd);
                builder.appendBytes(source, first, count);
            };
        });
        return new ListReader(stored, items, builder, (starts, count) -> builder.appendStarts(starts, 0, count));
    }

    /** @param appendStarts takes where each of so many rows starts among the items, and where the last ends */
    private ListReader(
            StoredColumn stored, RowReader items, VectorBuilder builder, ObjIntConsumer<int[]> appendStarts) {
        this.stored = stored;
        this.ends = stored.reader(this::open);
        this.items = items;
        this.builder = builder;
        this.appendStarts = appendStarts;
        this.firstItems = new long[stored.pageCount() + 1];
        for (int page = 0; page < stored.pageCount(); page++) {
            long itemCount =
                    ArrayDecoders.parse(stored.encoding(page)).getList().getItemCount();
            check(itemCount >= 0, "a page has an impossible item count");
            firstItems[page + 1] = Math.addExact(firstItems[page], itemCount);
        }
    }

    @Override
    public void expect(long firstRow, long rowCount) {
        ends.expect(firstRow, rowCount);
        long firstItem = estimateItem(firstRow);
        items.expect(firstItem, estimateItem(firstRow + rowCount) - firstItem);
    }

    /** The estimate is exact at the edges of pages, and assumes lists of one length within a page. */
    private long estimateItem(long row) {
        if (row >= stored.rowCount()) {
            return firstItems[stored.pageCount()];
        }
        int page = stored.pageOf(row);
        double share = (double) (row - stored.pageStart(page)) / (stored.pageStart(page + 1) - stored.pageStart(page));
        return firstItems[page] + (long) (share * (firstItems[page + 1] - firstItems[page]));
    }

    @Override
    public void read(long firstRow, int rowCount) {
        ends.read(firstRow, rowCount);
    }

    private PageReader open(StoredPage page) {
        ArrayEncoding encoding = ArrayDecoders.parse(page.encoding());
        check(encoding.hasList(), "its encoding does not fit its type");
        EndOffsets pageEnds = new ArrayDecoders(page, false)
                .ends(encoding.getList().getEnds(), encoding.getList().getNullShift());
        return (firstRow, rowCount, expectedEnd) -> {
            page.readAheadTo(expectedEnd);
            builder.requireRoom((long) rowCount * Integer.BYTES);
            EndOffsets.RowBounds rows = pageEnds.read(firstRow, rowCount);
            int[] starts = rows.starts();
            check(
                    rows.first() + starts[rowCount] <= encoding.getList().getItemCount(),
                    "its lists need more items than it has");
            builder.nulls().setWhere(builder.count(), false, rows.validity(), 0, rowCount);
            appendStarts.accept(starts, rowCount);
            items.read(firstItems[page.index()] + rows.first(), starts[rowCount]);
        };
    }
}
