package io.flinklance.common.internal.read;

import io.flinklance.common.internal.types.TypeParts;
import java.lang.reflect.Array;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.binary.BinaryArrayData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;
import org.jspecify.annotations.Nullable;

/**
 * Shows lists and vectors as ARRAY. Numbers become Flink's binary array in one copy, because Flink copies and
 * serializes any other kind of array element by element.
 */
final class ArrayView extends ColumnView {
    private final ColumnView items;
    private final LogicalTypeRoot itemType;
    private final Class<?> itemClass;
    private final int itemWidth;
    private final @Nullable MemorySegment offsets;
    private final boolean large;
    private final int fixedSize;
    private @Nullable BinaryArrayData reused;

    ArrayView(ViewInput source) {
        super(source);
        FieldVector list = (FieldVector) source.vector();
        LogicalType item = TypeParts.unwrap(source.type().getChildren().get(0));
        items = child(list.getChildrenFromFields().get(0), item, "item");
        itemType = item.getTypeRoot();
        itemClass = LogicalTypeUtils.toInternalConversionClass(item);
        itemWidth = TypeParts.primitiveWidth(item);
        offsets = list instanceof FixedSizeListVector ? null : borrow(list.getOffsetBuffer());
        large = list instanceof LargeListVector;
        fixedSize = list instanceof FixedSizeListVector vector ? vector.getListSize() : 0;
    }

    @Override
    Object value(int row) {
        int start = offsets == null ? row * fixedSize : offset(offsets, large, row);
        int size = offsets == null ? fixedSize : offset(offsets, large, row + 1) - start;
        return itemWidth > 0 ? fill(blankArray(size), start) : objects(start, size);
    }

    /** A new array for each embedding would cost more than reading it. */
    @Override
    Object reusableValue(int row) {
        if (offsets != null || itemWidth == 0 || items.mayHaveNulls(row * fixedSize, (row + 1) * fixedSize)) {
            return value(row);
        }
        if (reused == null) {
            reused = blankArray(fixedSize);
        }
        return fill(reused, row * fixedSize);
    }

    private BinaryArrayData blankArray(int size) {
        // Flink compares binary arrays by their bytes, so this pads to a word as Flink does.
        byte[] bytes = new byte[(BinaryArrayData.calculateHeaderInBytes(size) + size * itemWidth + 7) & ~7];
        MemorySegment segment = MemorySegmentFactory.wrap(bytes);
        segment.putInt(0, size);
        BinaryArrayData array = new BinaryArrayData();
        array.pointTo(segment, 0, bytes.length);
        return array;
    }

    private ArrayData fill(BinaryArrayData array, int start) {
        int size = array.size();
        int header = BinaryArrayData.calculateHeaderInBytes(size);
        MemorySegment segment = array.getSegments()[0];
        MemorySegment plain = items.plainValues();
        if (plain != null && !items.mayHaveNulls(start, start + size)) {
            plain.copyTo(start * itemWidth, segment, header, size * itemWidth);
            return array;
        }
        for (int i = 0; i < size; i++) {
            if (items.isNullAt(start + i)) {
                items.checkPresent(start + i);
                array.setNullAt(i);
            } else {
                putNumber(segment, header + i * itemWidth, start + i);
            }
        }
        return array;
    }

    private void putNumber(MemorySegment target, int position, int item) {
        switch (itemType) {
            case FLOAT -> target.putFloat(position, items.getFloat(item));
            case DOUBLE -> target.putDouble(position, items.getDouble(item));
            case TINYINT -> target.put(position, (byte) items.getLong(item));
            case SMALLINT -> target.putShort(position, (short) items.getLong(item));
            case INTEGER -> target.putInt(position, (int) items.getLong(item));
            default -> target.putLong(position, items.getLong(item));
        }
    }

    /** Flink's converters cast the Java array, so it has the class of its elements. */
    private ArrayData objects(int start, int size) {
        @Nullable Object[] values = (Object[]) Array.newInstance(itemClass, size);
        for (int i = 0; i < size; i++) {
            values[i] = items.get(start + i);
        }
        return new GenericArrayData(values);
    }
}
