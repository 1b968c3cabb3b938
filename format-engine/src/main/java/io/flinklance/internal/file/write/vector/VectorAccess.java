package io.flinklance.internal.file.write.vector;

import io.flinklance.internal.file.write.io.Bitmaps;
import io.flinklance.internal.schema.Limits;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseLargeVariableWidthVector;
import org.apache.arrow.vector.BaseVariableWidthVector;
import org.apache.arrow.vector.ExtensionTypeVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;

/** Uniform access to the buffers of Arrow's vector classes. */
public final class VectorAccess {
    private VectorAccess() {}

    /** Returns the vector that holds the buffers, which for an extension type is the one underneath. */
    public static FieldVector storage(FieldVector vector) {
        return vector instanceof ExtensionTypeVector<?> extension ? extension.getUnderlyingVector() : vector;
    }

    public static FieldVector child(FieldVector parent, int index) {
        return storage(
                parent instanceof StructVector struct
                        ? (FieldVector) struct.getChildByOrdinal(index)
                        : parent.getChildrenFromFields().get(index));
    }

    static int offsetWidth(FieldVector vector) {
        return vector instanceof BaseLargeVariableWidthVector || vector instanceof LargeListVector
                ? Long.BYTES
                : Integer.BYTES;
    }

    /** Returns where a row of a string, binary or list vector starts. */
    public static long offset(FieldVector vector, int row) {
        ArrowBuf offsets = vector.getOffsetBuffer();
        return offsetWidth(vector) == Long.BYTES
                ? offsets.getLong((long) row * Long.BYTES)
                : offsets.getInt((long) row * Integer.BYTES);
    }

    /** Returns the length of a string or binary value, which must be within the limit. */
    public static int checkedLength(FieldVector vector, int row, WriterColumn column) {
        long length = offset(vector, row + 1) - offset(vector, row);
        if (length > Limits.MAX_VALUE_BYTES) {
            throw column.unsupported(
                    "has a value of " + length + " bytes, and the limit is " + Limits.MAX_VALUE_BYTES + ".");
        }
        return (int) length;
    }

    /** Returns about how much memory the rows in [from, to) take. Arrow's own count overflows at 2 GB. */
    public static long sizeBytes(FieldVector vector, int from, int to) {
        long rows = (long) to - from;
        if (rows <= 0) {
            return 0;
        }
        if (vector instanceof BaseFixedWidthVector fixed) {
            return rows * Math.max(1, fixed.getTypeWidth());
        }
        if (vector instanceof BaseVariableWidthVector || vector instanceof BaseLargeVariableWidthVector) {
            return offset(vector, to) - offset(vector, from) + rows * Integer.BYTES;
        }
        if (vector instanceof ListVector || vector instanceof LargeListVector) {
            return rows + sizeBytes(child(vector, 0), (int) offset(vector, from), (int) offset(vector, to));
        }
        int perRow = vector instanceof FixedSizeListVector lists ? lists.getListSize() : 1;
        long bytes = rows;
        for (FieldVector child : vector.getChildrenFromFields()) {
            bytes += sizeBytes(storage(child), from * perRow, to * perRow);
        }
        return bytes;
    }

    /** Returns the first null row in [from, to), or {@code to}. */
    public static int nextNull(FieldVector vector, int from, int to) {
        return vector instanceof NullVector ? from : Bitmaps.next(vector.getValidityBuffer(), false, from, to);
    }

    /** Returns the first row in [from, to) that is not null, or {@code to}. */
    public static int nextValue(FieldVector vector, int from, int to) {
        return vector instanceof NullVector ? to : Bitmaps.next(vector.getValidityBuffer(), true, from, to);
    }
}
