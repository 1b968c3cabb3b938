package io.flinklance.internal.file.read.io;

import java.util.List;

/** Reads the same rows through several readers. */
public record RowReaders(List<RowReader> readers) implements RowReader {
    @Override
    public void expect(long firstRow, long rowCount) {
        for (RowReader reader : readers) {
            reader.expect(firstRow, rowCount);
        }
    }

    @Override
    public void read(long firstRow, int rowCount) {
        for (RowReader reader : readers) {
            reader.read(firstRow, rowCount);
        }
    }
}
