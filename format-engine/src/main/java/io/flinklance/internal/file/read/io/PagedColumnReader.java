package io.flinklance.internal.file.read.io;

import io.flinklance.internal.proto.FileProto;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column page by page: a small page that is mostly needed in one fetch, and others through windows. On a remote
 * store it announces those others too, going by the guess that a buffer is spread evenly over its rows.
 */
final class PagedColumnReader implements RowReader {
    /** The margin of a guess is one part in this many of a gap that is worth fetching. */
    private static final int MARGIN_DIVISOR = 8;

    private record Span(long position, long length) {}

    private final FileBytes file;
    private final StoredColumn column;
    private final Function<StoredPage, PageReader> opener;
    private final List<Scratch> windowMemory = new ArrayList<>();
    private long expectedStart;
    private long expectedEnd;
    /** Several ranges may be expected before the first is read. These bounds hold all that have been announced. */
    private long announcedStart;

    private long announcedEnd;
    private long readEnd;
    private int openIndex = -1;
    private @Nullable PageReader openPage;
    private boolean openInWindows;

    PagedColumnReader(FileBytes file, StoredColumn column, Function<StoredPage, PageReader> opener) {
        this.file = file;
        this.column = column;
        this.opener = opener;
    }

    @Override
    public void expect(long firstRow, long rowCount) {
        expectedStart = firstRow;
        expectedEnd = firstRow + Math.min(rowCount, column.rowCount() - firstRow);
        if (file.sizes().inBackground()) {
            boolean goesOn = firstRow >= Math.max(announcedStart, readEnd);
            if (goesOn && expectedEnd <= announcedEnd) {
                return;
            }
            announcedStart = goesOn && announcedEnd > readEnd ? announcedStart : firstRow;
            announcedEnd = expectedEnd;
        }
        for (int page = column.pageOf(firstRow); column.pageStart(page) < expectedEnd; page++) {
            Span span = page == openIndex ? null : spanOfSingleFetch(page);
            if (span != null) {
                file.announce(span.position(), span.length(), due(Math.max(firstRow, column.pageStart(page))));
            } else if (file.sizes().inBackground() && (page != openIndex || openInWindows)) {
                announceBuffers(page);
            }
        }
    }

    private void announceBuffers(int index) {
        FileProto.Page page = column.page(index);
        long first = Math.max(expectedStart, column.pageStart(index));
        long end = Math.min(expectedEnd, column.pageStart(index + 1));
        for (int i = 0; i < page.getBufferSizesCount() && first < end; i++) {
            long position = page.getBufferPositions(i);
            long size = page.getBufferSizes(i);
            if (!isFetchedWhole(size)) {
                long from = guess(index, size, first, -1);
                file.announceInPieces(position + from, guess(index, size, end, 1) - from, due(first), due(end));
            } else if (size > 0 && index != openIndex) {
                file.announce(position, size, due(first));
            }
        }
    }

    /** Such a buffer is usually a page's table of contents, which is not read in the order of the rows. */
    private boolean isFetchedWhole(long size) {
        return file.sizes().inBackground() && size <= Math.min(file.sizes().gap(), file.columnBytes());
    }

    /** Guesses where a row lies in a buffer, with a margin on one side. */
    private long guess(int page, long size, long row, int side) {
        double share = (double) (row - column.pageStart(page))
                / Math.max(1, column.page(page).getRowCount());
        return Math.max(
                0,
                Math.min(
                        size, (long) (size * share) + (long) side * file.sizes().gap() / MARGIN_DIVISOR));
    }

    private double due(long row) {
        return (double) row / Math.max(1, column.rowCount());
    }

    /** Frees what was announced for the rows up to this one, and has not been read because they were skipped. */
    private void forgetBefore(long row) {
        for (int index = column.pageOf(Math.max(0, readEnd - 1)); index <= column.pageOf(row); index++) {
            FileProto.Page page = column.page(index);
            boolean passed = column.pageStart(index + 1) <= row;
            Span span = passed ? spanOfSmallPage(index) : null;
            if (span != null) {
                file.forget(span.position(), span.position() + span.length());
            }
            for (int i = 0; i < page.getBufferSizesCount(); i++) {
                long position = page.getBufferPositions(i);
                long size = page.getBufferSizes(i);
                if (passed) {
                    file.forget(position, position + size);
                } else if (!isFetchedWhole(size)) {
                    file.forget(position, position + guess(index, size, row, -1));
                }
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
            if (file.sizes().inBackground() && (row > readEnd || page != openIndex)) {
                forgetBefore(row);
            }
            open(page).read(row - pageStart, count, Math.min(expectedEnd, pageEnd) - pageStart);
            row += count;
            readEnd = row;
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
                } else if (span == null && isFetchedWhole(size)) {
                    buffers.add(file.slice(position, size));
                } else if (span == null) {
                    buffers.add(new FileWindow(
                            file,
                            position,
                            size,
                            windowMemory(i),
                            due(column.pageStart(index)),
                            due(column.pageStart(index + 1))));
                } else {
                    buffers.add(fetched.slice(position - span.position(), size));
                }
            }
            openPage = opener.apply(
                    new StoredPage(index, page.getRowCount(), column.encoding(index), buffers, file.decompressor()));
            openIndex = index;
            openInWindows = span == null;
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
        Span span = spanOfSmallPage(index);
        if (span == null) {
            return null;
        }
        long neededRows =
                Math.min(expectedEnd, column.pageStart(index + 1)) - Math.max(expectedStart, column.pageStart(index));
        double unneededBytes = span.length()
                * (1 - (double) neededRows / Math.max(1, column.page(index).getRowCount()));
        return unneededBytes <= file.sizes().gap() ? span : null;
    }

    private @Nullable Span spanOfSmallPage(int index) {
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
        return used == 0
                        || length > file.columnBytes()
                        || length - used > file.sizes().gap()
                ? null
                : new Span(start, length);
    }
}
