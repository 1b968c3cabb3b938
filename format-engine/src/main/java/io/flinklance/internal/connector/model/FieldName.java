package io.flinklance.internal.connector.model;

/** A name among a table's columns, or among the fields of one struct. */
public record FieldName(int parentId, String name) {
    /** The parent of the columns. */
    public static final int TABLE = -1;
}
