package io.flinklance.internal.file.write;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.file.write.vector.ColumnSettings;
import io.flinklance.internal.file.write.vector.FixedShape;
import io.flinklance.internal.file.write.vector.WriterColumn;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.LanceType;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Refuses columns that a file version cannot hold, or that Lance could not read back. */
public record WritableSchema(FileVersion version) {
    private static final String USE_2_2 = ", which needs file version 2.2. Write it to a table of that version.";

    private static final String UNPACK = " Remove lance-encoding:packed from the struct's metadata.";

    public static void check(LanceSchema schema, FileVersion version) {
        WritableSchema rules = new WritableSchema(version);
        for (LanceField field : schema.fields()) {
            rules.check(WriterColumn.top(field, ColumnSettings.defaults(null)), false, false);
        }
    }

    private void check(WriterColumn column, boolean inList, boolean inFixedList) {
        LanceField field = column.field();
        if (field.isBlob()) {
            checkBlob(column, inList || inFixedList);
        } else if (field.isStruct()) {
            if (field.children().isEmpty()) {
                throw column.unsupported("is a struct without fields, which Lance cannot read back. Give it a field.");
            }
            for (WriterColumn child : column.children()) {
                if (field.isPackedStruct()) {
                    checkPacked(child, inList);
                } else {
                    check(child, inList, inFixedList);
                }
            }
        } else if (column.isListOrMap() || column.isFixedListOfStructs()) {
            boolean fixed = field.isFixedSizeList();
            if (!field.isList()) {
                require2_2(column, fixed ? "is a fixed-size list of structs" : "is a map");
            }
            if (fixed ? inList : inFixedList) {
                throw column.unsupported("nests a list and a fixed-size list of structs in one another,"
                        + " which Lance cannot read back. Use lists of variable length for both.");
            }
            if (fixed && ((ArrowType.FixedSizeList) field.arrowType()).getListSize() == 0) {
                throw sizeZero(column);
            }
            check(column.item(), inList || !fixed, inFixedList || fixed);
        } else {
            checkLeaf(column);
        }
    }

    private static void checkLeaf(WriterColumn column) {
        if (column.isVariableWidth() || column.field().type().equals(LanceType.of(ArrowType.Null.INSTANCE))) {
            return;
        }
        FixedShape shape = column.shape();
        if (shape.bits() == 0) {
            throw sizeZero(column);
        }
        if (shape.bits() < 0 || shape.bits() >= Integer.MAX_VALUE) {
            throw column.unsupported(
                    "has values of a fixed size of 256 MiB or more, which is too large. Use a binary or a list.");
        }
        if (column.field().isDictionary() && shape.itemBits() == 1) {
            throw column.unsupported(
                    "is a dictionary of booleans, which Lance cannot read back. Store the decoded values.");
        }
    }

    private static UnsupportedFeatureException sizeZero(WriterColumn column) {
        return column.unsupported("has a fixed size of 0, which Lance cannot store. Give it a size.");
    }

    private void checkPacked(WriterColumn child, boolean inList) {
        LanceField field = child.field();
        boolean nested = field.isStruct() || child.isListOrMap() || child.isFixedListOfStructs();
        if (nested
                || field.isBlob()
                || field.isDictionary()
                || (!child.isVariableWidth() && child.shape().itemBits() < Byte.SIZE)) {
            throw child.unsupported(
                    "is a " + field.describeType() + " in a packed struct, which Lance cannot pack." + UNPACK);
        }
        checkLeaf(child);
        if (inList && (child.isVariableWidth() || (field.isFixedSizeList() && version != FileVersion.V2_0))) {
            throw child.unsupported("is a " + field.describeType()
                    + " in a packed struct in a list, where Lance panics on empty lists." + UNPACK);
        }
        if (child.isVariableWidth() || (field.isFixedSizeList() && version == FileVersion.V2_1)) {
            require2_2(child, "is a " + field.describeType() + " in a packed struct");
        }
    }

    private void checkBlob(WriterColumn column, boolean inList) {
        if (column.field().isBlobV2()) {
            require2_2(column, "is a lance.blob.v2 column");
            if (!column.field().isStruct() || column.field().child("data").isEmpty()) {
                throw column.unsupported("is marked lance.blob.v2 but is not a struct with a field 'data'.");
            }
        } else if (version == FileVersion.V2_2) {
            throw column.unsupported("is marked lance-encoding:blob, which file version 2.2 does not have."
                    + " Write it to a table of version 2.1, or use the extension type lance.blob.v2.");
        } else if (inList) {
            throw column.unsupported(
                    "is a blob in a list, which Lance cannot store. Remove lance-encoding:blob from its metadata.");
        }
    }

    private void require2_2(WriterColumn column, String what) {
        if (version != FileVersion.V2_2) {
            throw column.unsupported(what + USE_2_2);
        }
    }
}
