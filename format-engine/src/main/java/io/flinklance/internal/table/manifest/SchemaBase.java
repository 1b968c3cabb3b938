package io.flinklance.internal.table.manifest;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.OpaqueBytes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A wide table's schema as an object of its own, to which a root of revision 2 adds its changes.
 *
 * @param digest the SHA-256 of the object's message, by which a reader that has this schema already need not load it
 */
public record SchemaBase(String key, OpaqueBytes digest, LanceSchema schema) {
    /** Returns the columns of a later schema that are new or differ. */
    LanceSchema changedIn(LanceSchema later) {
        return new LanceSchema(later.fields().stream()
                .filter(column -> !schema.fieldById(column.id()).equals(Optional.of(column)))
                .toList());
    }

    List<Integer> droppedIn(LanceSchema later) {
        return schema.fields().stream()
                .map(LanceField::id)
                .filter(id -> later.fieldById(id).isEmpty())
                .toList();
    }

    /** A changed column keeps its place, and new ones come last. */
    LanceSchema with(LanceSchema changed, List<Integer> droppedIds) {
        if (changed.fields().isEmpty() && droppedIds.isEmpty()) {
            return schema;
        }
        Map<Integer, LanceField> columns = new LinkedHashMap<>();
        schema.fields().forEach(column -> columns.put(column.id(), column));
        droppedIds.forEach(columns::remove);
        changed.fields().forEach(column -> columns.put(column.id(), column));
        return schema.withFields(List.copyOf(columns.values()));
    }
}
