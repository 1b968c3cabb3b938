package io.flinklance.internal.table.manifest;

import io.flinklance.internal.schema.OpaqueBytes;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A fragment's stable row ids and row versions, still encoded. {@link RowIdCodec} reads them. */
public record RowLineage(RowSequence ids, RowSequence created, RowSequence updated) {
    public static final RowLineage NONE = new RowLineage(OpaqueBytes.EMPTY, OpaqueBytes.EMPTY, OpaqueBytes.EMPTY);

    public RowLineage(OpaqueBytes rowIds, OpaqueBytes createdAt, OpaqueBytes updatedAt) {
        this(RowSequence.of(rowIds), RowSequence.of(createdAt), RowSequence.of(updatedAt));
    }

    public OpaqueBytes rowIds() {
        return ids.bytes();
    }

    public OpaqueBytes createdAt() {
        return created.bytes();
    }

    public OpaqueBytes updatedAt() {
        return updated.bytes();
    }

    /** Neither reads nor rewrites the other two sequences. */
    public RowLineage withUpdatedAt(OpaqueBytes versions) {
        return new RowLineage(ids, created, RowSequence.of(versions));
    }

    /** Returns the keys of the sequences that are objects of their own. */
    public List<String> storedKeys() {
        return isInline()
                ? List.of()
                : Stream.of(ids.key(), created.key(), updated.key())
                        .filter(key -> !key.isEmpty())
                        .toList();
    }

    /** Returns the bytes of the sequences that are inline. */
    public long sizeInBytes() {
        return (long) ids.inline().size()
                + created.inline().size()
                + updated.inline().size();
    }

    boolean isInline() {
        return ids.key().isEmpty() && created.key().isEmpty() && updated.key().isEmpty();
    }

    RowLineage map(UnaryOperator<RowSequence> change) {
        return new RowLineage(change.apply(ids), change.apply(created), change.apply(updated));
    }
}
