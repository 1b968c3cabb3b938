package io.flinklance.cli.internal.output;

import java.io.IOException;
import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** Writes one result that arrives as Arrow vectors, with dictionary columns decoded. */
public interface BatchOutput extends AutoCloseable {
    void write(List<FieldVector> columns, int rows) throws IOException;

    /** Shows the rows so far, where the format allows. */
    default void flush() throws IOException {}

    /** Marks the result as complete. A result that failed is closed without this. */
    default void finish() throws IOException {
        flush();
    }

    @Override
    default void close() {}
}
