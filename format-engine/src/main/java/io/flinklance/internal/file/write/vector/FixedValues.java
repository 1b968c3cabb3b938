package io.flinklance.internal.file.write.vector;

import io.flinklance.internal.file.write.io.Bitmaps;
import io.flinklance.internal.file.write.io.ByteBuilder;
import java.util.Arrays;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;
import org.jspecify.annotations.Nullable;

/** Buffers values of one width, back to back. Booleans take one bit each. */
public final class FixedValues extends ValueBuffer {
    private final FixedShape shape;
    private final long bits;
    private final @Nullable ByteBuilder[] itemValidity;

    public FixedValues(FixedShape shape) {
        this.shape = shape;
        this.bits = shape.bits();
        this.itemValidity = new ByteBuilder[shape.dimensions().size()];
    }

    public FixedShape shape() {
        return shape;
    }

    /** Returns the bytes of one value, rounded up. */
    public int width() {
        return (int) ((bits + 7) / 8);
    }

    /** Returns the validity of the items of the list at this depth, or null if none of them is null. */
    public @Nullable ByteBuilder itemValidity(int depth) {
        return itemValidity[depth];
    }

    public boolean hasNullItems() {
        return Arrays.stream(itemValidity).anyMatch(Objects::nonNull);
    }

    @Override
    public int start(int index) {
        return index * width();
    }

    @Override
    public int nullBytes() {
        return width();
    }

    /** Copies rows, none of them null, from a vector of this shape. */
    public void append(FieldVector vector, int from, int to) {
        FieldVector items = vector;
        for (int depth = 0; depth < itemValidity.length; depth++) {
            items = VectorAccess.child(items, 0);
            appendItemValidity(depth, items.getValidityBuffer(), from, to);
        }
        if (shape.itemBits() == 1) {
            Bitmaps.append(data, count * bits, items.getDataBuffer(), from * bits, (to - from) * bits);
        } else {
            data.put(items.getDataBuffer(), (long) from * width(), (long) (to - from) * width());
        }
        count += to - from;
    }

    private void appendItemValidity(int depth, ArrowBuf validity, int from, int to) {
        int items = (int) shape.itemsAt(depth + 1);
        ByteBuilder target = itemValidity[depth];
        if (target == null) {
            if (Bitmaps.next(validity, false, from * items, to * items) == to * items) {
                return;
            }
            target = new ByteBuilder();
            itemValidity[depth] = target;
            Bitmaps.appendRepeated(target, 0, true, (long) count * items);
        }
        Bitmaps.append(target, (long) count * items, validity, (long) from * items, (long) (to - from) * items);
    }

    @Override
    public void appendNulls(int nulls) {
        for (int depth = 0; depth < itemValidity.length; depth++) {
            ByteBuilder validity = itemValidity[depth];
            if (validity != null) {
                long items = shape.itemsAt(depth + 1);
                Bitmaps.appendRepeated(validity, count * items, true, nulls * items);
            }
        }
        if (shape.itemBits() == 1) {
            Bitmaps.appendRepeated(data, count * bits, false, nulls * bits);
        } else {
            data.repeat(0, (long) nulls * width());
        }
        count += nulls;
    }

    @Override
    public void endValue() {
        count++;
    }

    /** Returns the vector's own buffer, if it holds these rows exactly as a page would. */
    public @Nullable ArrowBuf verbatimData(FieldVector vector, int from, int to) {
        if (shape.itemBits() == 1 || !shape.packedBits().isEmpty()) {
            return null;
        }
        FieldVector items = vector;
        for (int depth = 1; depth <= itemValidity.length; depth++) {
            items = VectorAccess.child(items, 0);
            int perRow = (int) shape.itemsAt(depth);
            if (VectorAccess.nextNull(items, from * perRow, to * perRow) < to * perRow) {
                return null;
            }
        }
        return items.getDataBuffer();
    }

    /** Counts values whose bytes were put straight into the data. */
    public void added(int values) {
        count += values;
    }

    /** Writes a range of values, starting at a whole byte of the output. */
    public void copyTo(ByteBuilder out, int from, int values) {
        if (shape.itemBits() == 1) {
            Bitmaps.appendAligned(out, data, from * bits, values * bits);
        } else {
            out.put(data.array(), from * width(), values * width());
        }
    }

    /** Writes the item validity of a range of values, if the list at this depth has any. */
    public void copyItemValidityTo(ByteBuilder out, int depth, int from, int values) {
        ByteBuilder validity = itemValidity[depth];
        if (validity != null) {
            long items = shape.itemsAt(depth + 1);
            Bitmaps.appendAligned(out, validity, from * items, values * items);
        }
    }

    @Override
    public FixedValues slice(int from, int to) {
        FixedValues slice = new FixedValues(shape);
        copyTo(slice.data, from, to - from);
        for (int depth = 0; depth < itemValidity.length; depth++) {
            if (itemValidity[depth] != null) {
                ByteBuilder validity = new ByteBuilder();
                copyItemValidityTo(validity, depth, from, to - from);
                slice.itemValidity[depth] = validity;
            }
        }
        slice.count = to - from;
        return slice;
    }

    @Override
    public void clear() {
        super.clear();
        Arrays.fill(itemValidity, null);
    }
}
