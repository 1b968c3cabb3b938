package io.flinklance.internal.file.read.array;

import io.flinklance.internal.file.read.encoding.Values;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.PageReader;
import io.flinklance.internal.file.read.io.StoredPage;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.ArrayProto.ArrayEncoding;

/** Reads a page of file version 2.0, whose encodings all allow reading from any row. */
final class ArrayPageReader implements PageReader {
    private final StoredPage page;
    private final VectorBuilder builder;
    private final Values values;

    ArrayPageReader(StoredPage page, VectorBuilder builder, boolean dictionaryType) {
        this.page = page;
        this.builder = builder;
        this.values =
                new ArrayDecoders(page, dictionaryType).values(Damage.parse(ArrayEncoding.parser(), page.encoding()));
    }

    @Override
    public void read(long firstRow, int rowCount, long expectedEnd) {
        readAhead(page, expectedEnd);
        values.appendTo(builder, firstRow, rowCount);
    }

    /** Guesses that each buffer's bytes are spread evenly over the rows. */
    static void readAhead(StoredPage page, long expectedEnd) {
        double share = (double) expectedEnd / page.rowCount();
        for (ByteSource buffer : page.buffers()) {
            buffer.readAheadTo((long) Math.ceil(buffer.size() * share));
        }
    }
}
