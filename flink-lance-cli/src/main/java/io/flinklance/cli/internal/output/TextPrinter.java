package io.flinklance.cli.internal.output;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints one result as text. The values are those that {@link JsonValues} knows. */
sealed interface TextPrinter permits JsonLinesPrinter, TablePrinter {
    void print(List<? extends @Nullable Object> row) throws IOException;

    /** Shows every row printed so far. */
    void flush() throws IOException;

    default void finish() throws IOException {
        flush();
    }
}
