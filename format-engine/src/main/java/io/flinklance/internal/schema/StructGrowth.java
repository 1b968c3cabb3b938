package io.flinklance.internal.schema;

import java.util.Optional;
import java.util.stream.Stream;

/** Tells which structs may have a field that some files lack. Lance reads it as null in those, and fails in any other. */
public final class StructGrowth {
    private StructGrowth() {}

    /** Returns the rule that stops a struct from growing, if any, in words that follow "Lance allows that only". */
    public static Optional<String> obstacle(FileVersion version, LanceField column, LanceField struct) {
        if (version.compareTo(FileVersion.V2_2) < 0) {
            return Optional.of("from file version 2.2; the table has " + version.text());
        }
        return column.nullable() && openStructs(column).anyMatch(struct::equals)
                ? Optional.empty()
                : Optional.of(
                        "in a nullable column's unpacked structs, outside maps and no deeper than the item of a plain list");
    }

    /**
     * Returns a new field in the form that the rows written without it need. Lance reads a missing struct with null in its fields, and
     * cannot compact it if one of them is NOT NULL.
     */
    public static LanceField nullable(LanceField added) {
        return isPlainStruct(added)
                ? added.withNullable(true)
                        .withChildren(added.children().stream()
                                .map(StructGrowth::nullable)
                                .toList())
                : added.withNullable(true);
    }

    private static Stream<LanceField> openStructs(LanceField field) {
        if (field.type() instanceof LanceType.ListOf list && list.ofStructs() && !list.large()) {
            return Stream.of(field.item()).filter(StructGrowth::isPlainStruct);
        }
        return isPlainStruct(field)
                ? Stream.concat(Stream.of(field), field.children().stream().flatMap(StructGrowth::openStructs))
                : Stream.empty();
    }

    public static boolean isPlainStruct(LanceField field) {
        return field.isStruct() && !field.isPackedStruct() && !field.isBlob();
    }
}
