package io.flinklance.common.internal.write;

import io.flinklance.SchemaMismatchException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Fills the Arrow buffers of one field. Values go to raw addresses, so the caller must {@link #reserve} an index before
 * it writes there. Writing an index again replaces its value, which is how a rejected row is undone. Validity bits start
 * as ones, so only a null touches them.
 */
abstract class ColumnWriter {
    private static final int MIN_CAPACITY = 8;

    final BatchContext context;
    final boolean nullable;
    private final String path;
    private final Block validity;
    private final List<Block> blocks = new ArrayList<>(3);
    private final List<ColumnWriter> children = new ArrayList<>(0);
    private int capacity;
    private int nullsEnd;
    private @Nullable ArrayAsRow elements;

    /** A writer is made from a stored field, the Flink type that fills it, and its name for messages. */
    record WriteTarget(Field field, LogicalType input, String path, BatchContext context) {
        WriteTarget child(Field child, LogicalType childInput, String name) {
            return new WriteTarget(child, childInput, path.isEmpty() ? name : path + "." + name, context);
        }
    }

    ColumnWriter(WriteTarget target) {
        context = target.context();
        nullable = target.field().isNullable();
        path = target.path();
        validity = block();
    }

    /** Writes the non-null value at a position of the row. */
    abstract void writeValue(RowData row, int position, int index);

    /** Writes a zero or empty value, as lies under a null. */
    abstract void writeBlank(int index);

    /** Makes room in the writer's own blocks, and in children that have a fixed number of values for each of its own. */
    abstract void resize(int newCapacity);

    /** The bytes that every value takes, whatever it is. */
    abstract long fixedBytes();

    /** Returns how many values each child has when this has {@code count}. */
    int childCount(int count) {
        return count;
    }

    final void write(RowData row, int position, int index) {
        if (row.isNullAt(position)) {
            writeNull(index);
        } else {
            writeValue(row, position, index);
        }
    }

    void writeAll(ArrayData array, int start) {
        if (elements == null) {
            elements = new ArrayAsRow();
        }
        RowData row = elements.of(array);
        for (int i = 0, size = array.size(); i < size; i++) {
            write(row, i, start + i);
        }
    }

    void writeBlanks(int start, int count) {
        for (int i = 0; i < count; i++) {
            writeBlank(start + i);
        }
    }

    void writeNull(int index) {
        if (!nullable) {
            throw rejected("is NOT NULL, but a row has no value for it. Filter out such rows or give them a value.");
        }
        setBit(validity.address(), index, false);
        nullsEnd = index + 1;
        writeBlank(index);
    }

    final void reserve(long count) {
        if (count > capacity) {
            grow(count);
        }
    }

    private void grow(long count) {
        if (count >= Integer.MAX_VALUE) {
            throw rejected("has more than " + Integer.MAX_VALUE + " values in one batch.");
        }
        int grown = (int) Math.min(Math.max(count, Math.max(MIN_CAPACITY, 2L * capacity)), Integer.MAX_VALUE - 1);
        long filled = validity.capacity();
        validity.reserve((grown + 63L) / 64 * 8);
        MemoryUtil.setMemory(validity.address() + filled, validity.capacity() - filled, (byte) -1);
        resize(grown);
        capacity = grown;
    }

    /** Forgets the values from {@code count} on. */
    final void truncate(int count) {
        if (capacity == 0) {
            return;
        }
        for (; nullsEnd > count && nullsEnd % 8 != 0; nullsEnd--) {
            setBit(validity.address(), nullsEnd - 1, true);
        }
        for (; nullsEnd - 8 >= count; nullsEnd -= 8) {
            MemoryUtil.putByte(validity.address() + nullsEnd / 8 - 1, (byte) -1);
        }
        for (; nullsEnd > count; nullsEnd--) {
            setBit(validity.address(), nullsEnd - 1, true);
        }
        for (ColumnWriter child : children) {
            child.truncate(childCount(count));
        }
    }

    /** Lists the nodes and buffers of the first {@code count} values, in the order of an Arrow record batch. */
    void export(int count, List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        reserve(1);
        nodes.add(
                new ArrowFieldNode(count, nullsEnd == 0 ? 0 : BitVectorHelper.getNullCount(validity.buffer(), count)));
        blocks.forEach(block -> buffers.add(block.buffer()));
        exportChildren(count, nodes, buffers);
    }

    final void exportChildren(int count, List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        for (ColumnWriter child : children) {
            child.export(childCount(count), nodes, buffers);
        }
    }

    /** Frees the memory and forgets every value. The writer can be used again. */
    final void release() {
        capacity = 0;
        nullsEnd = 0;
        blocks.forEach(Block::release);
        children.forEach(ColumnWriter::release);
    }

    /** Adds the next buffer of the field's Arrow layout. */
    final Block block() {
        Block block = new Block(context);
        blocks.add(block);
        return block;
    }

    final <T extends ColumnWriter> T adopt(T child) {
        children.add(child);
        return child;
    }

    final SchemaMismatchException rejected(String problem) {
        return new SchemaMismatchException("Column '" + path + "' " + problem);
    }

    static void setBit(long address, int index, boolean value) {
        int bits = MemoryUtil.getByte(address + (index >>> 3));
        int mask = 1 << (index & 7);
        MemoryUtil.putByte(address + (index >>> 3), (byte) (value ? bits | mask : bits & ~mask));
    }
}
