package io.flinklance.internal.file.write;

import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.Limits;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;

/** Moves rows of an Arrow vector into a leaf column's page. */
interface Gatherer {
    Values values();

    /** Adds rows of which none is null. */
    void append(FieldVector vector, int from, int to);

    /** What the values refer to, beside themselves. */
    default long sharedBytes() {
        return 0;
    }

    /** As for {@link PageBuffer#holdsBack}. */
    default boolean holdsBack() {
        return false;
    }

    /** Begins the next page. */
    default void clear() {
        values().clear();
    }

    static Gatherer of(Column column, FileVersion version, FileOutput file) {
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

    /** For the types whose values Lance stores as Arrow does. */
    record Copying(Column column, Values values) implements Gatherer {
        @Override
        public void append(FieldVector vector, int from, int to) {
            if (values instanceof VariableValues variable) {
                if (Vectors.offset(vector, to) - Vectors.offset(vector, from) > Limits.MAX_VALUE_BYTES) {
                    IntStream.range(from, to).forEach(row -> Vectors.checkedLength(vector, row, column));
                }
                variable.append(vector, from, to);
            } else {
                ((FixedValues) values).append(vector, from, to);
            }
        }
    }
}
