package io.flinklance.cli.internal.output;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Writes one result that arrives as Arrow vectors, with dictionary columns decoded. */
public interface BatchOutput extends AutoCloseable {

    static BatchOutput open(Destination output, Schema schema, BufferAllocator allocator) throws IOException {
        return output.format() == Format.ARROW
                ? new IpcFileWriter(output.startArrow(), schema, allocator)
                : new TextBatches(output.startText(
                        schema.getFields().stream().map(Field::getName).toList()));
    }

    void write(List<FieldVector> columns, int rows) throws IOException;

    /** Shows the rows so far, where the format allows. */
    default void flush() throws IOException {}

    /** Marks the result as complete. A result that failed is closed without this. */
    void finish() throws IOException;

    @Override
    default void close() {}

    /** Prints batches as lines of text. */
    final class TextBatches implements BatchOutput {
        private final TextPrinter printer;

        private TextBatches(TextPrinter printer) {
            this.printer = printer;
        }

        @Override
        public void write(List<FieldVector> columns, int rows) throws IOException {
            List<@Nullable Object> values = new ArrayList<>();
            for (int row = 0; row < rows; row++) {
                values.clear();
                for (FieldVector column : columns) {
                    values.add(ArrowValues.get(column, row));
                }
                printer.print(values);
            }
        }

        @Override
        public void flush() throws IOException {
            printer.flush();
        }

        @Override
        public void finish() throws IOException {
            printer.finish();
        }
    }
}
