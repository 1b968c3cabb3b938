package io.flinklance.internal.file.write.array;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.io.ColumnPages;
import io.flinklance.internal.file.write.io.EncodedPage;
import io.flinklance.internal.file.write.layout.Entries;
import io.flinklance.internal.file.write.layout.FieldWriter;
import io.flinklance.internal.file.write.layout.PageBuffer;
import io.flinklance.internal.file.write.vector.VectorAccess;
import io.flinklance.internal.file.write.vector.WriterColumn;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Writes a list in file version 2.0: a column of where each list ends, followed by the columns of its items. */
public final class ArrayListWriter implements FieldWriter, PageBuffer {
    private static final long NULL_MARK = Long.MIN_VALUE;

    private final WriterColumn column;
    private final ColumnPages pages;
    private final FieldWriter items;
    private final List<PageBuffer> itemBuffers;
    private final ByteBuilder ends = new ByteBuilder();
    private long itemCount;

    public ArrayListWriter(WriterColumn column, ColumnPages pages, FieldWriter items, List<PageBuffer> itemBuffers) {
        this.column = column;
        this.pages = pages;
        this.items = items;
        this.itemBuffers = itemBuffers;
    }

    @Override
    public void append(FieldVector vector, Entries entries) {
        int to = entries.first() + entries.count();
        for (int row = entries.first(); row < to; ) {
            int firstNull = VectorAccess.nextNull(vector, row, to);
            if (firstNull == row) {
                column.requireNullable();
                ends.putUnsigned(itemCount | NULL_MARK, Long.BYTES);
                row++;
                continue;
            }
            long start = VectorAccess.offset(vector, row);
            for (; row < firstNull; row++) {
                ends.putUnsigned(itemCount + VectorAccess.offset(vector, row + 1) - start, Long.BYTES);
            }
            long end = VectorAccess.offset(vector, firstNull);
            itemCount += end - start;
            items.append(VectorAccess.child(vector, 0), Entries.range(Math.toIntExact(start), Math.toIntExact(end)));
        }
    }

    @Override
    public void flush() {
        if (ends.size() == 0) {
            return;
        }
        // A null list is marked by an end beyond the page's items, whose number is known only now.
        for (int at = 0; at < ends.size(); at += Long.BYTES) {
            long end = LittleEndian.getLong(ends.array(), at);
            if (end < 0) {
                LittleEndian.setLong(ends.array(), at, (end & ~NULL_MARK) + itemCount + 1);
            }
        }
        pages.write(new EncodedPage(ArrayDescriptions.list(itemCount), List.of(ends)), ends.size() / Long.BYTES, 0);
        ends.clear();
        itemCount = 0;
        // Lance expects no page of items to serve two pages of lists.
        itemBuffers.forEach(PageBuffer::flush);
    }

    @Override
    public boolean holdsBack() {
        return itemBuffers.stream().anyMatch(PageBuffer::holdsBack);
    }

    @Override
    public long sizeBytes() {
        return ends.size();
    }

    @Override
    public long capacityBytes() {
        return ends.capacity();
    }

    @Override
    public void release() {
        flush();
        ends.release();
    }
}
