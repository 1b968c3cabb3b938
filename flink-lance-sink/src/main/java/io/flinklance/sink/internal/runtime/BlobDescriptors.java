package io.flinklance.sink.internal.runtime;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.TableRead;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.sink.RowMapper;
import io.flinklance.sink.internal.PerType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Refuses to store where another table keeps its blobs as if that were the blobs. A source gives a blob as a plain ROW,
 * and SQL carries no mark on a type, so such a ROW is known by its fields and by a source upstream that reads blobs.
 */
record BlobDescriptors(List<TableRead> upstream) implements Serializable {
    private static final Set<String> FIELDS = Set.of("kind", "position", "size", "blob_id", "blob_uri");

    void refuseIn(RowType input) {
        for (RowType.RowField column : input.getFields()) {
            if (holdsDescriptor(column.getType())) {
                upstream.forEach(read -> refuseBlobsOf(read, column.getName()));
            }
        }
    }

    private static boolean holdsDescriptor(LogicalType type) {
        return (type instanceof RowType row
                        && row.getFieldNames().containsAll(List.of("position", "size"))
                        && FIELDS.containsAll(row.getFieldNames()))
                || type.getChildren().stream().anyMatch(BlobDescriptors::holdsDescriptor);
    }

    private static void refuseBlobsOf(TableRead read, String column) {
        List<LanceField> fields = new ArrayList<>();
        try (OpenTable table = read.location().open()) {
            if (table.exists()) {
                read.columns(table).fields().forEach(stored -> stored.forEachField(fields::add));
            }
        }
        fields.stream().filter(LanceField::isBlob).findFirst().ifPresent(blob -> {
            throw new SchemaMismatchException("Column '" + column + "' holds the positions of the blobs '" + blob.name()
                    + "' in the files of " + read.location().describe() + ", not their contents. Leave it out, or copy"
                    + " the table with 'flink-lance scan --blobs' and 'import', or with scanWithBlobs. To store the"
                    + " positions on purpose, select their fields one by one.");
        });
    }

    /** Wraps the mapper of an input whose types are known only as its records come. */
    <T> RowMapper<T> checking(RowMapper<T> mapper) {
        PerType<RowType> checked = new PerType<>(type -> {
            refuseIn(type);
            return type;
        });
        return upstream.isEmpty() ? mapper : new Checking<>(mapper, checked);
    }

    /** A writer makes this for itself, so it is never serialized. */
    private record Checking<T>(RowMapper<T> mapper, PerType<RowType> checked) implements RowMapper<T> {
        @Override
        public RowType type(T record) {
            RowType type = mapper.type(record);
            checked.get(type);
            return type;
        }

        @Override
        public RowData row(T record) {
            return mapper.row(record);
        }
    }
}
