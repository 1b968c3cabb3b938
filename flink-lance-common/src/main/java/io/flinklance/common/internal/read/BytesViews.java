package io.flinklance.common.internal.read;

import org.apache.arrow.vector.BaseLargeVariableWidthVector;
import org.apache.arrow.vector.FixedSizeBinaryVector;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryStringData;

/** These views copy strings and binaries out of Arrow's memory. */
final class BytesViews {
    private BytesViews() {}

    private static byte[] copy(MemorySegment data, int start, int length) {
        byte[] bytes = new byte[length];
        data.get(start, bytes, 0, length);
        return bytes;
    }

    /**
     * Operators keep strings past their row, so these cannot point into Arrow's memory. Neighbouring strings share one
     * copy on the heap, which is small enough that a kept string holds little else alive.
     */
    static final class StringView extends BinaryView {
        private static final int WINDOW_BYTES = 4096;

        private MemorySegment[] window = {MemorySegmentFactory.wrap(new byte[0])};
        private int windowStart;
        private int windowEnd;

        StringView(ViewInput source) {
            super(source);
        }

        @Override
        Object value(int row) {
            int start = offset(offsets, large, row);
            int end = offset(offsets, large, row + 1);
            if (start < windowStart || end > windowEnd) {
                moveWindow(start, end - start);
            }
            return BinaryStringData.fromAddress(window, start - windowStart, end - start);
        }

        private void moveWindow(int start, int length) {
            int size = length > WINDOW_BYTES / 4 ? length : Math.min(WINDOW_BYTES, data.size() - start);
            window = new MemorySegment[] {MemorySegmentFactory.wrap(copy(data, start, size))};
            windowStart = start;
            windowEnd = start + size;
        }
    }

    static class BinaryView extends ColumnView {
        final MemorySegment offsets;
        final MemorySegment data;
        final boolean large;

        BinaryView(ViewInput source) {
            super(source);
            offsets = borrow(source.vector().getOffsetBuffer());
            data = borrow(source.vector().getDataBuffer());
            large = source.vector() instanceof BaseLargeVariableWidthVector;
        }

        @Override
        Object value(int row) {
            int start = offset(offsets, large, row);
            return copy(data, start, offset(offsets, large, row + 1) - start);
        }
    }

    static final class FixedBinaryView extends ColumnView {
        private final MemorySegment data;
        private final int width;

        FixedBinaryView(ViewInput source) {
            super(source);
            data = borrow(source.vector().getDataBuffer());
            width = ((FixedSizeBinaryVector) source.vector()).getByteWidth();
        }

        @Override
        Object value(int row) {
            return copy(data, Math.multiplyExact(row, width), width);
        }
    }
}
