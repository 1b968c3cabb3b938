package io.flinklance.internal.file.write;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.file.write.vector.VectorAccess;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Checks that the vectors of a batch have the types of the file's columns. */
final class BatchCheck {
    private BatchCheck() {}

    static void check(LanceSchema schema, VectorSchemaRoot batch) {
        List<FieldVector> vectors = batch.getFieldVectors();
        if (vectors.size() != schema.fields().size()) {
            throw new SchemaMismatchException("A batch has " + vectors.size() + " columns but the file has "
                    + schema.fields().size() + ".");
        }
        for (int i = 0; i < vectors.size(); i++) {
            LanceField field = schema.fields().get(i);
            FieldVector vector = VectorAccess.storage(vectors.get(i));
            check(field, field.name(), vector);
            if (vector.getValueCount() < batch.getRowCount()) {
                throw new SchemaMismatchException("Column '%s' has %d values in a batch of %d rows."
                        .formatted(field.name(), vector.getValueCount(), batch.getRowCount()));
            }
        }
    }

    private static void check(LanceField field, String path, FieldVector vector) {
        ArrowType expected = field.arrowType();
        ArrowType actual = vector.getField().getType();
        if (expected instanceof ArrowType.FixedSizeList wanted
                && actual instanceof ArrowType.FixedSizeList given
                && !wanted.equals(given)) {
            throw new SchemaMismatchException("Column '%s' holds vectors of length %d but was given length %d."
                    .formatted(path, wanted.getListSize(), given.getListSize()));
        }
        if (!storedAlike(field, expected, actual)) {
            throw new SchemaMismatchException(
                    "Column '%s' is a %s but was given a %s.".formatted(path, field.describeType(), actual));
        }
        List<LanceField> children = field.arrowChildren();
        if (vector instanceof StructVector struct && struct.size() != children.size()) {
            throw new SchemaMismatchException(
                    "Column '%s' has %d fields but was given %d.".formatted(path, children.size(), struct.size()));
        }
        for (int i = 0; i < children.size(); i++) {
            check(children.get(i), path + "." + children.get(i).name(), VectorAccess.child(vector, i));
        }
    }

    private static boolean storedAlike(LanceField field, ArrowType expected, ArrowType actual) {
        if (expected instanceof ArrowType.Timestamp wanted && actual instanceof ArrowType.Timestamp given) {
            return wanted.getUnit() == given.getUnit();
        }
        return expected.equals(actual)
                || (field.isMap() && actual instanceof ArrowType.Map)
                || (field.isJson() && actual instanceof ArrowType.LargeUtf8);
    }
}
