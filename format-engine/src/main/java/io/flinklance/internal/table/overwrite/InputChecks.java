package io.flinklance.internal.table.overwrite;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import java.util.List;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** Refuses batches that would be written without complaint, but not as the caller meant. */
final class InputChecks {
    private InputChecks() {}

    static void refuseBlobDescriptors(LanceSchema input) {
        for (LanceField field : input.allFields()) {
            if (field.isStruct() && !field.isBlob() && field.metadata().containsKey(LanceField.BLOB)) {
                throw new SchemaMismatchException("Column '" + field.name()
                        + "' holds the positions of blobs in another table's files, not their contents."
                        + " Read it with scanWithBlobs or 'flink-lance scan --blobs', or leave it out.");
            }
        }
    }

    /** Vectors are written by position, so two of one type could change places unnoticed. */
    static void requireSameNames(List<Field> declared, List<Field> given) {
        if (!names(declared).equals(names(given))) {
            throw new SchemaMismatchException("A batch has the fields " + names(given) + " where its schema has "
                    + names(declared) + ". Give every batch the schema's fields, in the same order.");
        }
        requireSameChildren(declared, given);
    }

    private static void requireSameChildren(List<Field> declared, List<Field> given) {
        for (int i = 0; i < Math.min(declared.size(), given.size()); i++) {
            List<Field> children = declared.get(i).getChildren();
            List<Field> givenChildren = given.get(i).getChildren();
            ArrowType type = declared.get(i).getType();
            if (type instanceof ArrowType.Struct) {
                requireSameNames(children, givenChildren);
            } else if (type instanceof ArrowType.Map && !children.isEmpty() && !givenChildren.isEmpty()) {
                // Arrow libraries differ in what they call a map's keys and values, and a list's items.
                requireSameChildren(
                        children.get(0).getChildren(), givenChildren.get(0).getChildren());
            } else {
                requireSameChildren(children, givenChildren);
            }
        }
    }

    private static List<String> names(List<Field> fields) {
        return fields.stream().map(Field::getName).toList();
    }
}
