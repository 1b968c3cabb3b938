package io.flinklance.internal.file.write.vector;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.file.write.io.ByteBuilder;
import java.io.IOException;
import org.apache.arrow.vector.FieldVector;

/** Converts JSON text to the binary form that Lance stores. */
record JsonGatherer(WriterColumn column, VariableValues values, ByteBuilder text) implements Gatherer {
    JsonGatherer(WriterColumn column) {
        this(column, new VariableValues(Long.SIZE), new ByteBuilder());
    }

    @Override
    public void append(FieldVector vector, int from, int to) {
        for (int row = from; row < to; row++) {
            text.clear();
            text.put(
                    vector.getDataBuffer(),
                    VectorAccess.offset(vector, row),
                    VectorAccess.checkedLength(vector, row, column));
            try {
                JsonbEncoder.encode(text.array(), text.size(), values.data());
            } catch (IOException e) {
                String cause =
                        String.valueOf(e.getMessage()).lines().findFirst().orElse("");
                throw new SchemaMismatchException(
                        "Column '" + column.path() + "' holds JSON but was given other text: " + cause, e);
            }
            values.endValue();
        }
    }
}
