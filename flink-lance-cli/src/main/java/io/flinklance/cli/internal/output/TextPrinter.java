package io.flinklance.cli.internal.output;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** Prints one result as text. The values are those that {@link JsonValues} knows. */
interface TextPrinter extends BatchOutput {
    void print(List<? extends @Nullable Object> row) throws IOException;

    @Override
    default void write(List<FieldVector> columns, int rows) throws IOException {
        List<@Nullable Object> values = new ArrayList<>();
        for (int row = 0; row < rows; row++) {
            values.clear();
            for (FieldVector column : columns) {
                values.add(ArrowValues.get(column, row));
            }
            print(values);
        }
    }
}
