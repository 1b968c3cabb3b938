package io.flinklance.internal.table.manifest;

import io.flinklance.internal.schema.OpaqueBytes;

/** A fragment's stable row ids and row versions, still encoded. {@link RowIdCodec} reads them. */
public record RowLineage(OpaqueBytes rowIds, OpaqueBytes createdAt, OpaqueBytes updatedAt) {
    public static final RowLineage NONE = new RowLineage(OpaqueBytes.EMPTY, OpaqueBytes.EMPTY, OpaqueBytes.EMPTY);
}
