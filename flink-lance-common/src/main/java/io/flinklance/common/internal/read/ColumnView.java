package io.flinklance.common.internal.read;

import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * One Arrow vector seen as values of a Flink type, for use by one thread. What {@link #get} returns lives on the heap
 * and stays valid. Arrow's memory is reached only through segments that {@link #release} disables, so a view that is
 * used too late throws and never reads freed memory.
 */
public abstract class ColumnView {
    private final List<MemorySegment> borrowed = new ArrayList<>(3);
    private final List<ColumnView> children = new ArrayList<>(0);
    private final String path;
    private final boolean required;
    private @Nullable MemorySegment validity;

    /** A view is made from a vector, the Flink type to show it as, and its name for messages. */
    record ViewInput(ValueVector vector, LogicalType type, String path) {}

    ColumnView(ViewInput source) {
        this(source.path(), !source.type().isNullable());
        MemorySegment bits = borrow(source.vector().getValidityBuffer());
        validity = allSet(bits, source.vector().getValueCount()) ? null : bits;
    }

    /** Arrow's count of nulls is slow enough to show for the items of embeddings. */
    private static boolean allSet(MemorySegment bits, int count) {
        long words = -1;
        for (int word = 0; word < count >>> 6; word++) {
            words &= bits.getLong(word << 3);
        }
        for (int bit = count & ~63; bit < count && words == -1; bit++) {
            words = (bits.get(bit >>> 3) & (1 << (bit & 7))) == 0 ? 0 : -1;
        }
        return words == -1;
    }

    ColumnView(String path, boolean required) {
        this.path = path;
        this.required = required;
    }

    /** The type must have passed {@code TypeFit.checkReadable}. A struct child that the vector lacks reads as null. */
    public static ColumnView of(ValueVector vector, LogicalType type) {
        return Views.create(vector, type, vector.getName());
    }

    /** Shows a field inside structs, which is null wherever one of them is. */
    public static ColumnView nested(ValueVector column, List<String> childPath, LogicalType type) {
        String path = column.getName() + childPath.stream().reduce("", (prefix, name) -> prefix + "." + name);
        List<ValueVector> parents = new ArrayList<>();
        ValueVector vector = column;
        for (String name : childPath) {
            if (!(vector instanceof StructVector struct)) {
                return Views.create(null, type, path);
            }
            parents.add(struct);
            vector = struct.getChild(name);
        }
        ColumnView view = Views.create(vector, type, path);
        parents.forEach(view::inheritNulls);
        return view;
    }

    /** Shows the same value, in Flink's internal form, in every row. */
    public static ColumnView constant(@Nullable Object value) {
        if (value == null) {
            return new NullView("", false);
        }
        return new ColumnView("", false) {
            @Override
            Object value(int row) {
                return value;
            }
        };
    }

    /** Creates a BIGINT column computed from the row's position. */
    public static ColumnView longs(IntToLongFunction valueOfRow) {
        return new ColumnView("", false) {
            @Override
            public long getLong(int row) {
                return valueOfRow.applyAsLong(row);
            }

            @Override
            Object value(int row) {
                return getLong(row);
            }
        };
    }

    public boolean isNullAt(int row) {
        return validity != null && (validity.get(row >>> 3) & (1 << (row & 7))) == 0;
    }

    /** Returns the value in Flink's internal form, or null. */
    public final @Nullable Object get(int row) {
        if (isNullAt(row)) {
            checkPresent(row);
            return null;
        }
        return value(row);
    }

    public boolean getBoolean(int row) {
        return (Boolean) value(row);
    }

    /** Returns the value of any type that Flink holds as a Java integer, dates and times included. */
    public long getLong(int row) {
        return ((Number) value(row)).longValue();
    }

    public float getFloat(int row) {
        return ((Number) value(row)).floatValue();
    }

    public double getDouble(int row) {
        return ((Number) value(row)).doubleValue();
    }

    /** Returns the value of a row that is not null. */
    abstract Object value(int row);

    /** Works as {@link #value} does, but a struct or a vector may be an object that the next call reuses. */
    Object reusableValue(int row) {
        return value(row);
    }

    /** Returns the values, if they are laid out exactly as in one of Flink's binary arrays. */
    @Nullable
    MemorySegment plainValues() {
        return null;
    }

    boolean hasNulls() {
        return validity != null;
    }

    /** Whether the rows may have a null. One that lies up to seven rows outside them may count too. */
    final boolean mayHaveNulls(int fromRow, int toRow) {
        if (validity == null) {
            return hasNulls();
        }
        for (int i = fromRow >>> 3; i < (toRow + 7) >>> 3; i++) {
            if (validity.get(i) != -1) {
                return true;
            }
        }
        return false;
    }

    /** Flink does not ask whether a NOT NULL field is null, so such a column's rows need {@link #checkPresent}. */
    final boolean needsNullCheck() {
        return required && hasNulls();
    }

    final void checkPresent(int row) {
        if (required && isNullAt(row)) {
            throw unreadable("is declared NOT NULL but holds a null. Declare it as nullable.");
        }
    }

    final SchemaMismatchException unreadable(String problem) {
        return new SchemaMismatchException("Column '" + path + "' " + problem);
    }

    private void inheritNulls(ValueVector parent) {
        if (parent.getNullCount() == 0) {
            return;
        }
        byte[] bits = new byte[(parent.getValueCount() + 7) >>> 3];
        parent.getValidityBuffer().getBytes(0, bits);
        for (int i = 0; validity != null && i < bits.length; i++) {
            bits[i] &= validity.get(i);
        }
        validity = MemorySegmentFactory.wrap(bits);
    }

    final MemorySegment borrow(ArrowBuf buffer) {
        int size = (int) Math.min(buffer.capacity(), Integer.MAX_VALUE);
        MemorySegment segment = size == 0
                ? MemorySegmentFactory.wrap(new byte[0])
                : MemorySegmentFactory.wrapOffHeapMemory(buffer.nioBuffer(0, size));
        borrowed.add(segment);
        return segment;
    }

    final ColumnView child(@Nullable ValueVector vector, LogicalType type, String name) {
        ColumnView child = Views.create(vector, type, path + "." + name);
        children.add(child);
        return child;
    }

    /** Returns an entry of an offsets buffer of either width. */
    final int offset(MemorySegment offsets, boolean large, int index) {
        long offset = large ? offsets.getLong(index << 3) : offsets.getInt(index << 2);
        if (offset != (int) offset) {
            throw new UnsupportedFeatureException(
                    "Column '" + path + "' has more than 2 GiB in one batch. Lower read.batch-size.");
        }
        return (int) offset;
    }

    /** Cuts the view off from the vector's memory, which it does not free. */
    public final void release() {
        borrowed.forEach(MemorySegment::free);
        borrowed.clear();
        children.forEach(ColumnView::release);
    }
}
