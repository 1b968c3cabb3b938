package io.flinklance.internal.file.write.vector;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.file.write.buffer.ValueBuffer;
import io.flinklance.internal.file.write.buffer.VariableValues;
import io.flinklance.internal.file.write.buffer.VectorAccess;
import io.flinklance.internal.file.write.buffer.WriterColumn;
import io.flinklance.internal.file.write.io.ByteBuilder;
import java.io.IOException;
import org.apache.arrow.vector.FieldVector;

/** Converts JSON text to the binary form that Lance stores. */
final class JsonGatherer implements Gatherer {
    private final WriterColumn column;
    private final VariableValues documents = new VariableValues(Long.SIZE);
    private final ByteBuilder text = new ByteBuilder();

    JsonGatherer(WriterColumn column) {
        this.column = column;
    }

    @Override
    public ValueBuffer values() {
        return documents;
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
                JsonbEncoder.encode(text.array(), text.size(), documents.data());
            } catch (IOException e) {
                String cause =
                        String.valueOf(e.getMessage()).lines().findFirst().orElse("");
                throw new SchemaMismatchException(
                        "Column '" + column.path() + "' holds JSON but was given other text: " + cause, e);
            }
            documents.endValue();
        }
    }
}
