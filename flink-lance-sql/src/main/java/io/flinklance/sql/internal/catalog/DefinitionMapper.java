package io.flinklance.sql.internal.catalog;

import io.flinklance.common.internal.types.FlinkTypes;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.sql.internal.catalog.TableDefinition.ColumnNote;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Splits a Flink table into a Lance schema and a {@link TableDefinition}, and joins the two again. */
final class DefinitionMapper {
    private DefinitionMapper() {}

    static TableDefinition describe(ResolvedCatalogTable table, Map<String, String> options, LanceSchema stored) {
        ResolvedSchema schema = table.getResolvedSchema();
        List<ColumnNote> notes = schema.getColumns().stream()
                .map(column -> note(column, stored))
                .filter(Objects::nonNull)
                .toList();
        Set<String> naturalOrder = new LinkedHashSet<>(stored.names());
        naturalOrder.addAll(schema.getColumnNames());
        TableDefinition.Key key = schema.getPrimaryKey()
                .map(constraint -> new TableDefinition.Key(constraint.getName(), constraint.getColumns()))
                .orElse(storedKey(stored).isEmpty() ? null : new TableDefinition.Key("", List.of()));
        return new TableDefinition(
                TableDefinition.FORMAT,
                table.getComment() == null || table.getComment().isEmpty() ? null : table.getComment(),
                new TreeMap<>(options),
                notes,
                List.copyOf(naturalOrder).equals(schema.getColumnNames()) ? null : schema.getColumnNames(),
                key,
                schema.getWatermarkSpecs().stream()
                        .map(spec -> new TableDefinition.Watermark(
                                spec.getRowtimeAttribute(),
                                spec.getWatermarkExpression().asSerializableString()))
                        .findFirst()
                        .orElse(null));
    }

    private static @Nullable ColumnNote note(Column column, LanceSchema stored) {
        String name = column.getName();
        String comment = column.getComment().orElse(null);
        LogicalType type = column.getDataType().getLogicalType();
        if (column instanceof Column.ComputedColumn computed) {
            return new ColumnNote(
                    name, comment, null, null, computed.getExpression().asSerializableString(), null);
        }
        if (column instanceof Column.MetadataColumn metadata) {
            var source = new TableDefinition.Metadata(metadata.getMetadataKey().orElse(null), metadata.isVirtual());
            return new ColumnNote(name, comment, type.asSerializableString(), null, null, source);
        }
        LanceField field = stored.requireField(name);
        if (!FlinkTypes.toFlinkOrPlaceholder(field).asSerializableString().equals(type.asSerializableString())) {
            return new ColumnNote(name, comment, type.asSerializableString(), field.describeType(), null, null);
        }
        return comment == null ? null : new ColumnNote(name, comment, null, null, null, null);
    }

    /** The Lance schema decides which stored columns there are, since other writers change it too. */
    static Schema schema(TableDefinition definition, LanceSchema stored) {
        Map<String, ColumnNote> notes = new LinkedHashMap<>();
        definition.columns().forEach(note -> notes.put(note.name(), note));
        Set<String> names = new LinkedHashSet<>(Objects.requireNonNullElse(definition.order(), List.of()));
        names.addAll(stored.names());
        names.addAll(notes.keySet());

        TableDefinition.Key key = definition.primaryKey();
        if (key != null
                && !stored.names().containsAll(key.columns())
                && storedKey(stored).size() == key.columns().size()) {
            // Another writer has renamed a column of the key, and the Lance schema knows its new name.
            key = null;
        }
        List<String> keyColumns = key == null ? storedKey(stored) : key.columns();
        Schema.Builder schema = Schema.newBuilder();
        for (String name : names) {
            ColumnNote note = notes.getOrDefault(name, new ColumnNote(name, null, null, null, null, null));
            if (addColumn(schema, note, stored.field(name).orElse(null)) && note.comment() != null) {
                schema.withComment(note.comment());
            }
        }
        if (definition.watermark() != null) {
            schema.watermark(
                    definition.watermark().column(), definition.watermark().expression());
        }
        if (!keyColumns.isEmpty()) {
            schema.primaryKeyNamed(key == null ? "PK_" + String.join("_", keyColumns) : key.name(), keyColumns);
        }
        return schema.build();
    }

    private static boolean addColumn(Schema.Builder schema, ColumnNote note, @Nullable LanceField field) {
        if (field != null && note.type() != null && field.describeType().equals(note.storedType())) {
            schema.column(note.name(), note.type());
        } else if (field != null) {
            schema.column(note.name(), DataTypes.of(FlinkTypes.toFlinkOrPlaceholder(field)));
        } else if (note.expression() != null) {
            schema.columnByExpression(note.name(), note.expression());
        } else if (note.metadata() != null) {
            schema.columnByMetadata(
                    note.name(),
                    note.type(),
                    note.metadata().key(),
                    note.metadata().virtual());
        } else {
            return false;
        }
        return true;
    }

    /** Flink's keys take only top-level columns without nulls, so any other key is reported as none. */
    private static List<String> storedKey(LanceSchema stored) {
        List<String> names = new ArrayList<>();
        for (LanceField field : stored.primaryKey()) {
            if (field.nullable() || !stored.fields().contains(field)) {
                return List.of();
            }
            names.add(field.name());
        }
        return names;
    }
}
