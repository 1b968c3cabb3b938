package io.flinklance.common.internal.write;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.types.TypeParts;
import io.flinklance.internal.schema.FileVersion;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.NullType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Writes a struct, or a whole row, matching fields by name. A field that the input lacks is null. */
final class StructWriter extends ColumnWriter {
    private static final int ABSENT = -1;

    private final ColumnWriter[] fields;
    private final int[] positions;
    private final List<LogicalType> inputTypes;

    StructWriter(WriteTarget target) {
        super(target);
        boolean present = TypeParts.isRow(target.input());
        inputTypes = present ? LogicalTypeChecks.getFieldTypes(target.input()) : List.of();
        Map<String, Integer> positionOfName = new HashMap<>();
        if (present) {
            LogicalTypeChecks.getFieldNames(target.input())
                    .forEach(name -> positionOfName.put(name, positionOfName.size()));
        }
        List<Field> stored = target.field().getChildren();
        fields = new ColumnWriter[stored.size()];
        positions = new int[stored.size()];
        for (int i = 0; i < fields.length; i++) {
            String name = stored.get(i).getName();
            positions[i] = positionOfName.getOrDefault(name, ABSENT);
            LogicalType input = positions[i] == ABSENT ? new NullType() : inputTypes.get(positions[i]);
            fields[i] = adopt(Writers.create(target.child(stored.get(i), input, name)));
        }
    }

    ColumnWriter field(int index) {
        return fields[index];
    }

    @Override
    void writeValue(RowData row, int position, int index) {
        RowData struct = row.getRow(position, inputTypes.size());
        if (struct.getArity() != inputTypes.size()) {
            throw rejected(
                    "got a row of " + struct.getArity() + " fields, but its type has " + inputTypes.size() + ".");
        }
        writeFields(struct, index);
    }

    void writeFields(RowData row, int index) {
        for (int i = 0; i < fields.length; i++) {
            try {
                if (positions[i] == ABSENT) {
                    fields[i].writeNull(index);
                } else {
                    fields[i].write(row, positions[i], index);
                }
            } catch (ClassCastException e) {
                throw wrongClass(i, e);
            }
        }
    }

    private SchemaMismatchException wrongClass(int field, ClassCastException cause) {
        SchemaMismatchException error = fields[field].rejected(
                "is declared as " + inputTypes.get(positions[field])
                        + ", but a row holds another kind of object. Use Flink's internal data structures, such as StringData.");
        return new SchemaMismatchException(error.getMessage() + " (" + cause.getMessage() + ")", cause);
    }

    @Override
    void writeNull(int index) {
        if (nullable && context.version == FileVersion.V2_0) {
            throw rejected("got a null ROW, which file version 2.0 cannot store. Give it a value, or write to a table"
                    + " of version 2.1 or later.");
        }
        super.writeNull(index);
    }

    @Override
    void writeBlank(int index) {
        for (ColumnWriter field : fields) {
            if (field.nullable) {
                field.writeNull(index);
            } else {
                field.writeBlank(index);
            }
        }
    }

    @Override
    void resize(int newCapacity) {
        for (ColumnWriter field : fields) {
            field.reserve(newCapacity);
        }
    }

    @Override
    long fixedBytes() {
        long bytes = 0;
        for (ColumnWriter field : fields) {
            bytes += field.fixedBytes();
        }
        return bytes;
    }
}
