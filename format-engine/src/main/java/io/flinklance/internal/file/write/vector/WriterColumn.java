package io.flinklance.internal.file.write.vector;

import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceType;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.BufferLayout;
import org.apache.arrow.vector.TypeLayout;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/**
 * A field as the writer sees it.
 *
 * @param path the dotted name, for messages
 * @param nullRefusal why this nullable field still cannot hold a null in this file, if so
 */
public record WriterColumn(
        LanceField field,
        String path,
        ColumnSettings settings,
        @Nullable String nullRefusal) {
    public static WriterColumn top(LanceField field, ColumnSettings defaults) {
        return new WriterColumn(field, field.name(), defaults.overriddenBy(field.metadata(), field.name()), null);
    }

    public WriterColumn child(LanceField child) {
        String childPath = path + "." + child.name();
        return new WriterColumn(child, childPath, settings.overriddenBy(child.metadata(), childPath), null);
    }

    public WriterColumn item() {
        return child(field.item());
    }

    public List<WriterColumn> children() {
        return field.children().stream().map(this::child).toList();
    }

    public WriterColumn refusingNulls(String reason) {
        return new WriterColumn(field, path, settings, reason);
    }

    /** Refuses a null that a writer has met, unless the column can store one. */
    public void requireNullable() {
        if (!field.nullable()) {
            throw new SchemaMismatchException("Column '" + path
                    + "' is NOT NULL but a row has no value for it. Give it one, or make the column nullable.");
        }
        if (nullRefusal != null) {
            throw new SchemaMismatchException("Column '" + path + "' has a null, but " + nullRefusal);
        }
    }

    public boolean isListOrMap() {
        return field.isList() || field.isMap();
    }

    public boolean isFixedListOfStructs() {
        return field.isFixedSizeList() && field.item().isStruct();
    }

    public boolean isVariableWidth() {
        return switch (field.arrowType().getTypeID()) {
            case Utf8, LargeUtf8, Binary, LargeBinary -> true;
            default -> false;
        };
    }

    /** Returns an empty buffer for the values of a field that is not nested, or is a vector. */
    public ValueBuffer newValues() {
        if (!isVariableWidth()) {
            return new FixedValues(shape());
        }
        ArrowType type = field.arrowType();
        boolean large = type instanceof ArrowType.LargeUtf8 || type instanceof ArrowType.LargeBinary;
        return new VariableValues(large || field.isJson() ? Long.SIZE : Integer.SIZE);
    }

    public FixedShape shape() {
        List<Integer> dimensions = new ArrayList<>();
        LanceField item = field;
        for (; item.arrowType() instanceof ArrowType.FixedSizeList list; item = item.item()) {
            dimensions.add(list.getListSize());
        }
        return new FixedShape(bitWidth(item), dimensions, List.of());
    }

    private int bitWidth(LanceField item) {
        // Arrow's layouts keep a width in 16 bits, which overflows from 4,096 bytes on.
        if (item.arrowType() instanceof ArrowType.FixedSizeBinary binary) {
            return (int) Math.min((long) binary.getByteWidth() * Byte.SIZE, Integer.MAX_VALUE);
        }
        List<BufferLayout> buffers = TypeLayout.getTypeLayout(item.arrowType()).getBufferLayouts();
        if (item.arrowType() instanceof ArrowType.Null && item.equals(field)) {
            return 0;
        }
        if (buffers.size() != 2 || item.arrowType().isComplex()) {
            throw unsupported(
                    "is a " + field.describeType() + ", which Lance cannot store. Use a list of variable length.");
        }
        return buffers.get(1).getTypeBitWidth();
    }

    public int keyBits() {
        return keyType().getBitWidth();
    }

    private ArrowType.Int keyType() {
        return ((LanceType.Dictionary) field.type()).index();
    }

    public String describeFullDictionary() {
        return "Column '" + path + "' has more distinct values in one fragment than the " + maxKeys()
                + " that its type " + field.logicalType() + " can number, which Lance cannot read";
    }

    /** Returns how many distinct values the index type of a dictionary column can tell apart. */
    public int maxKeys() {
        int bits = keyBits() - (keyType().getIsSigned() ? 1 : 0);
        return bits >= Integer.SIZE - 1 ? Integer.MAX_VALUE : 1 << bits;
    }

    public UnsupportedFeatureException unsupported(String problem) {
        return new UnsupportedFeatureException("Column '" + path + "' " + problem);
    }
}
