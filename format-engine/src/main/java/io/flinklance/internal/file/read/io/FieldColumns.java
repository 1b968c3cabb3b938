package io.flinklance.internal.file.read.io;

import io.flinklance.internal.schema.LanceField;

/** Finds the columns of one field and its descendants in a file. */
public interface FieldColumns {
    boolean has(LanceField field);

    /** Returns the column of a field that has one. */
    StoredColumn get(LanceField field);

    /** Returns the column that follows a field's own, and belongs to no field. */
    StoredColumn after(LanceField field);

    /** Returns, for each child that a packed struct has in the file, its place among the field's children, or -1. */
    int[] packedOrder(LanceField field);

    default boolean hasAny(LanceField field) {
        return has(field) || field.children().stream().anyMatch(this::hasAny);
    }
}
