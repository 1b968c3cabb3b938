package io.flinklance.internal.file.read.io;

import io.flinklance.internal.proto.FileProto;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a column page by page: a small page that is mostly needed in one fetch, and others through windows. */
final class PagedColumnReader implements RowReader {
    private record Span(long position, long length) {}

    private final FileBytes file;
    private final StoredColumn column;
    private final Function<StoredPage, PageReader> opener;
    private final List<Scratch> windowMemory = new ArrayList<>();
    private long expectedStart;
    private long expectedEnd;
    private int openIndex = -1;
    private @Nullable PageReader openPage;

    PagedColumnReader(FileBytes file, StoredColumn column, Function<StoredPage, PageReader> opener) {
        this.file = file;
        this.column = column;
        this.opener = opener;
    }

    @Override
    public void expect(long firstRow, long rowCount) {
        expectedStart = firstRow;
        expectedEnd = firstRow + Math.min(rowCount, column.rowCount() - firstRow);
        for (int page = column.pageOf(firstRow); column.pageStart(page) < expectedEnd; page++) {
            Span span = page == openIndex ? null : spanOfSingleFetch(page);
            if (span != null) {
                file.announce(span.position(), span.length());
            }
        }
    }

    @Override
    public void read(long firstRow, int rowCount) {
        if (firstRow < 0 || rowCount > column.rowCount() - firstRow) {
            throw Damage.of("it has " + column.rowCount() + " values, but " + rowCount + " from " + firstRow
                    + " on are needed");
        }
        long end = firstRow + rowCount;
        if (firstRow < expectedStart || end > expectedEnd) {
            expect(firstRow, rowCount);
        }
        for (long row = firstRow; row < end; ) {
            int page = column.pageOf(row);
            long pageStart = column.pageStart(page);
            long pageEnd = column.pageStart(page + 1);
            int count = (int) (Math.min(end, pageEnd) - row);
            open(page).read(row - pageStart, count, Math.min(expectedEnd, pageEnd) - pageStart);
            row += count;
        }
    }

    private PageReader open(int index) {
        if (index != openIndex || openPage == null) {
            openPage = null;
            FileProto.Page page = column.page(index);
            Span span = spanOfSingleFetch(index);
            Slice fetched = span == null ? Slice.EMPTY : file.slice(span.position(), span.length());
            List<ByteSource> buffers = new ArrayList<>();
            for (int i = 0; i < page.getBufferSizesCount(); i++) {
                long position = page.getBufferPositions(i);
                long size = page.getBufferSizes(i);
                if (size == 0) {
                    buffers.add(Slice.EMPTY);
                } else if (span == null) {
                    buffers.add(new FileWindow(file, position, size, windowMemory(i)));
                } else {
                    buffers.add(fetched.slice(position - span.position(), size));
                }
            }
            openPage = opener.apply(
                    new StoredPage(index, page.getRowCount(), column.encoding(index), buffers, file.decompressor()));
            openIndex = index;
        }
        return openPage;
    }

    private Scratch windowMemory(int buffer) {
        while (windowMemory.size() <= buffer) {
            windowMemory.add(new Scratch());
        }
        return windowMemory.get(buffer);
    }

    private @Nullable Span spanOfSingleFetch(int index) {
        FileProto.Page page = column.page(index);
        long start = Long.MAX_VALUE;
        long end = 0;
        long used = 0;
        for (int i = 0; i < page.getBufferSizesCount(); i++) {
            long size = page.getBufferSizes(i);
            if (size != 0) {
                file.checkRange(page.getBufferPositions(i), size);
                start = Math.min(start, page.getBufferPositions(i));
                end = Math.max(end, page.getBufferPositions(i) + size);
                used += size;
            }
        }
        long length = end - start;
        int gap = file.sizes().gap();
        if (used == 0 || length > file.windowBytes() || length - used > gap) {
            return null;
        }
        long neededRows =
                Math.min(expectedEnd, column.pageStart(index + 1)) - Math.max(expectedStart, column.pageStart(index));
        double unneededBytes = length * (1 - (double) neededRows / Math.max(1, page.getRowCount()));
        return unneededBytes <= gap ? new Span(start, length) : null;
    }
}
