package io.flinklance.internal.file.read.io;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.proto.FileProto;
import java.util.function.Function;

/** Knows where a column's pages are, and which rows each holds. */
public final class StoredColumn {
    /** The draft of version 2.1 numbered its fields differently, so its pages could be misread. */
    private static final String DRAFT_LAYOUT_URL = "/lance.encodings.PageLayout";

    private final FileBytes file;
    private final FileProto.ColumnMetadata metadata;
    private final long[] pageStarts;

    public StoredColumn(FileBytes file, FileProto.ColumnMetadata metadata) {
        this.file = file;
        this.metadata = metadata;
        this.pageStarts = new long[metadata.getPagesCount() + 1];
        for (int i = 0; i < pageCount(); i++) {
            FileProto.Page page = metadata.getPages(i);
            check(page.getRowCount() >= 0, "a page has an impossible row count");
            check(
                    page.getBufferPositionsCount() == page.getBufferSizesCount(),
                    "a page's buffer lists differ in length");
            pageStarts[i + 1] = Math.addExact(pageStarts[i], page.getRowCount());
        }
    }

    public int pageCount() {
        return metadata.getPagesCount();
    }

    /** Returns a page's first row or, for {@link #pageCount}, the column's row count. */
    public long pageStart(int page) {
        return pageStarts[page];
    }

    public long rowCount() {
        return pageStarts[pageCount()];
    }

    /** Returns the page that holds a row of the column. */
    public int pageOf(long row) {
        return lastAtMost(pageStarts, pageCount(), row);
    }

    /** Returns the last of the first {@code count} rising starts that is not beyond the target. */
    public static int lastAtMost(long[] starts, int count, long target) {
        int low = 0;
        int high = count - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (starts[middle] <= target) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    /** The encoded description of how a page is stored. */
    public Slice encoding(int page) {
        FileProto.EncodingSource source = metadata.getPages(page).getEncoding();
        FileProto.EncodingSource.Elsewhere elsewhere = source.getElsewhere();
        FileProto.TypedMessage message = source.hasElsewhere()
                ? Damage.parse(
                        FileProto.TypedMessage.parser(), file.slice(elsewhere.getPosition(), elsewhere.getSize()))
                : source.getInline().getMessage();
        if (message.getTypeUrl().equals(DRAFT_LAYOUT_URL)) {
            throw new UnsupportedFeatureException("It has the unstable form of file version 2.1 that Lance wrote before"
                    + " 0.33, which later releases of Lance do not read either. Rewrite the table with the release that"
                    + " wrote it: lance.write_dataset(lance.dataset(old), new, data_storage_version=\"2.0\")");
        }
        return Slice.of(message.getValue());
    }

    /** Returns a reader that holds one page open at a time. */
    public RowReader reader(Function<StoredPage, PageReader> opener) {
        return new PagedColumnReader(file, this, opener);
    }

    FileProto.Page page(int page) {
        return metadata.getPages(page);
    }
}
