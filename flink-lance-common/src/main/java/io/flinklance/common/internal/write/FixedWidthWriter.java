package io.flinklance.common.internal.write;

import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** A writer whose values all have the same number of bytes. */
abstract class FixedWidthWriter extends ColumnWriter {
    final Block data = block();
    final int width;
    final LogicalTypeRoot input;
    long address;

    FixedWidthWriter(WriteTarget target, int width) {
        super(target);
        this.width = width;
        this.input = target.input().getTypeRoot();
    }

    /** Reads any type that Flink holds as a Java integer. */
    final long integerAt(RowData row, int position) {
        return switch (input) {
            case TINYINT -> row.getByte(position);
            case SMALLINT -> row.getShort(position);
            case BIGINT, INTERVAL_DAY_TIME -> row.getLong(position);
            default -> row.getInt(position);
        };
    }

    /** Stores the low bytes, for a width of at most eight. */
    final void put(int index, long bits) {
        switch (width) {
            case 8 -> MemoryUtil.putLong(address + 8L * index, bits);
            case 4 -> MemoryUtil.putInt(address + 4L * index, (int) bits);
            case 2 -> MemoryUtil.putShort(address + 2L * index, (short) bits);
            default -> MemoryUtil.putByte(address + index, (byte) bits);
        }
    }

    @Override
    final void writeBlank(int index) {
        if (width == 8 || width == 4) {
            put(index, 0);
        } else {
            writeBlanks(index, 1);
        }
    }

    @Override
    final void writeBlanks(int start, int count) {
        MemoryUtil.setMemory(address + (long) start * width, (long) count * width, (byte) 0);
    }

    @Override
    final void resize(int newCapacity) {
        data.reserve((long) newCapacity * width);
        address = data.address();
    }

    @Override
    final long fixedBytes() {
        return width;
    }
}
