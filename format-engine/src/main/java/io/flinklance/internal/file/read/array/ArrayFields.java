package io.flinklance.internal.file.read.array;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.io.ColumnCatalog.FieldColumns;
import io.flinklance.internal.file.read.io.RowReader;
import io.flinklance.internal.file.read.io.StoredColumn;
import io.flinklance.internal.file.read.vector.ListBuilder;
import io.flinklance.internal.file.read.vector.StructBuilder;
import io.flinklance.internal.file.read.vector.VariableWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.schema.LanceField;
import java.util.ArrayList;
import java.util.List;

/** Plans the reading of a field in a file where every list and struct has a column of its own. */
public final class ArrayFields {
    private ArrayFields() {}

    public static RowReader reader(LanceField field, VectorBuilder builder, FieldColumns columns) {
        if (!columns.hasAny(field)) {
            return RowReader.unstored(builder::appendNulls);
        }
        if (builder instanceof ListBuilder lists) {
            check(columns.has(field), "its columns do not fit its type");
            return ListReader.ofLists(
                    columns.get(field),
                    reader(field.children().get(0), builder.children().get(0), columns),
                    lists);
        }
        if (builder instanceof StructBuilder struct && !field.isBlob()) {
            if (!columns.has(field) || !isPacked(columns.get(field))) {
                return struct(field, struct, columns);
            }
            struct.setPackedOrder(columns.packedOrder(field));
        }
        check(columns.has(field), "its columns do not fit its type");
        if (builder instanceof VariableWidthBuilder strings && isList(columns.get(field))) {
            return ListReader.ofStrings(columns.get(field), columns.after(field), strings);
        }

        return columns.get(field).reader(page -> new ArrayDecoders(page, field.isDictionary()).reader(builder));
    }

    private static boolean isList(StoredColumn column) {
        return column.pageCount() > 0 && ArrayDecoders.parse(column.encoding(0)).hasList();
    }

    private static boolean isPacked(StoredColumn column) {
        return column.pageCount() > 0
                && !ArrayDecoders.parse(column.encoding(0)).hasStruct();
    }

    /** A struct's own column holds nothing: this version has no null structs. */
    private static RowReader struct(LanceField field, StructBuilder builder, FieldColumns columns) {
        List<RowReader> parts = new ArrayList<>();
        for (int i = 0; i < field.children().size(); i++) {
            parts.add(reader(field.children().get(i), builder.children().get(i), columns));
        }
        parts.add(RowReader.unstored(builder::advance));
        return new RowReader.SideBySide(parts);
    }
}
