package io.flinklance.internal.file.write.vector;

import io.flinklance.internal.file.write.io.FileOutput;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.Limits;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;

/** Moves rows of an Arrow vector into a leaf column's page. */
public interface Gatherer {
    ValueBuffer values();

    /** Adds rows of which none is null. */
    void append(FieldVector vector, int from, int to);

    /** Returns the size of what the buffered values refer to, such as their dictionary. */
    default long sharedBytes() {
        return 0;
    }

    /** Whether the page must stay in memory until the file ends. */
    default boolean holdsBack() {
        return false;
    }

    /** Begins the next page. */
    default void clear() {
        values().clear();
    }

    static Gatherer of(WriterColumn column, FileVersion version, FileOutput file) {
        if (column.field().isBlobV2()) {
            return new BlobV2Gatherer(column, file);
        }
        if (column.field().isBlob()) {
            return new BlobGatherer(column, file);
        }
        if (column.field().isStruct()) {
            return new PackedGatherer(column, version, file);
        }
        return column.field().isJson() ? new JsonGatherer(column) : new Copying(column, column.newValues());
    }

    /** Copies the types whose values Lance stores as Arrow does. */
    record Copying(WriterColumn column, ValueBuffer values) implements Gatherer {
        @Override
        public void append(FieldVector vector, int from, int to) {
            if (values instanceof VariableValues variable) {
                if (VectorAccess.offset(vector, to) - VectorAccess.offset(vector, from) > Limits.MAX_VALUE_BYTES) {
                    IntStream.range(from, to).forEach(row -> VectorAccess.checkedLength(vector, row, column));
                }
                variable.append(vector, from, to);
            } else {
                ((FixedValues) values).append(vector, from, to);
            }
        }
    }
}
