package io.flinklance.internal.file.read;

import org.apache.arrow.vector.FieldVector;

/** Reads one top-level field of a data file. It is not thread-safe. */
public interface ColumnReader extends AutoCloseable {
    /**
     * Reads a range of the file's rows into a new vector, which the caller closes. Ranges may come in any order, and are
     * cheapest when each starts where the last one ended.
     */
    FieldVector read(long firstRow, int rowCount);

    /**
     * Says that the coming reads will go through these rows in order, so that their bytes can be fetched in few requests
     * and nothing beyond them is.
     */
    void expect(long firstRow, long rowCount);

    @Override
    void close();
}
