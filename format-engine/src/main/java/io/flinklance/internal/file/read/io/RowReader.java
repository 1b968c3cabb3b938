package io.flinklance.internal.file.read.io;

import java.util.List;
import java.util.function.IntConsumer;

/** Decodes rows of a column, or of the columns of a nested field, into the place that it was given. */
public interface RowReader {
    /** Announces the rows that will be read next, in order. */
    void expect(long firstRow, long rowCount);

    void read(long firstRow, int rowCount);

    /** Creates a reader that fetches nothing and only passes on how many rows were asked for. */
    static RowReader unstored(IntConsumer append) {
        return new RowReader() {
            @Override
            public void expect(long firstRow, long rowCount) {}

            @Override
            public void read(long firstRow, int rowCount) {
                append.accept(rowCount);
            }
        };
    }

    /** Reads the same rows through several readers. */
    record SideBySide(List<RowReader> readers) implements RowReader {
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
}
