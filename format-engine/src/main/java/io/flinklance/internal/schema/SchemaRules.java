package io.flinklance.internal.schema;

import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import java.util.HashSet;
import java.util.Set;

/** Checks what a column must satisfy before it is added to a table. */
public final class SchemaRules {
    private static final Set<String> RESERVED =
            Set.of("_rowid", "_rowaddr", "_rowoffset", "_row_created_at_version", "_row_last_updated_at_version");

    private SchemaRules() {}

    /** Refuses a top-level column whose names or key marking Lance would not accept. */
    public static void checkNewColumn(LanceField column) {
        String name = column.name();
        if (name.isEmpty()) {
            throw new SchemaMismatchException("A column has an empty name. Give it one.");
        }
        if (name.contains(".")) {
            throw new SchemaMismatchException("Column '" + name
                    + "' has a dot in its name, which Lance reads as a path into a struct. Rename it, for example to '"
                    + name.replace('.', '_') + "'.");
        }
        if (name.contains("`") || name.contains("\0")) {
            throw new SchemaMismatchException(
                    "Column '" + name
                            + "' has a backtick or a NUL character in its name, and Lance cannot scan such a table. Rename it.");
        }
        if (RESERVED.contains(name)) {
            throw new SchemaMismatchException(
                    "Column '" + name + "' has a name that Lance reserves for itself. Rename it or leave it out.");
        }
        checkNested(column, name, true);
    }

    private static void checkNested(LanceField field, String path, boolean alwaysOneValue) {
        boolean required = alwaysOneValue && !field.nullable();
        if (SchemaCodec.keyPosition(field).isPresent()
                && !(required && field.children().isEmpty())) {
            throw new SchemaMismatchException(
                    "Primary key column '" + path
                            + "' must be NOT NULL, and neither a struct, list or map nor inside a list, map or nullable struct.");
        }
        Set<String> names = new HashSet<>();
        for (LanceField child : field.children()) {
            if (!names.add(child.name())) {
                throw duplicate(path + "." + child.name());
            }
            checkNested(child, path + "." + child.name(), required && field.isStruct());
        }
    }

    static SchemaMismatchException duplicate(String path) {
        return new SchemaMismatchException("Column '" + path + "' appears twice. Rename one of the two.");
    }

    static void checkDepth(String path, int depth) {
        if (depth > Limits.MAX_NESTING) {
            throw new UnsupportedFeatureException("Column '" + path + "' is nested more than " + Limits.MAX_NESTING
                    + " levels deep, which is the limit.");
        }
    }
}
