package io.flinklance.common.internal.read;

import io.flinklance.common.internal.types.TypeParts;
import org.apache.arrow.memory.util.Float16;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** These views show booleans, integers and floats. */
final class NumberViews {
    private NumberViews() {}

    static final class BooleanView extends ColumnView {
        private final MemorySegment bits;

        BooleanView(ViewInput source) {
            super(source);
            bits = borrow(source.vector().getDataBuffer());
        }

        @Override
        public boolean getBoolean(int row) {
            return (bits.get(row >>> 3) & (1 << (row & 7))) != 0;
        }

        @Override
        Object value(int row) {
            return getBoolean(row);
        }
    }

    static class IntegerView extends ColumnView {
        private final MemorySegment data;
        private final int width;
        private final long mask;
        private final LogicalTypeRoot target;
        private final boolean plain;

        IntegerView(ViewInput source, boolean signed) {
            super(source);
            data = borrow(source.vector().getDataBuffer());
            width = ((BaseFixedWidthVector) source.vector()).getTypeWidth();
            mask = signed ? -1L : -1L >>> (64 - 8 * width);
            target = source.type().getTypeRoot();
            plain = source.type().is(LogicalTypeFamily.INTEGER_NUMERIC)
                    && TypeParts.primitiveWidth(source.type()) == width;
        }

        @Override
        public long getLong(int row) {
            return mask
                    & switch (width) {
                        case 8 -> data.getLong(row << 3);
                        case 4 -> data.getInt(row << 2);
                        case 2 -> data.getShort(row << 1);
                        default -> data.get(row);
                    };
        }

        @Override
        public float getFloat(int row) {
            return (float) getLong(row);
        }

        @Override
        public double getDouble(int row) {
            return (double) getLong(row);
        }

        @Override
        Object value(int row) {
            return switch (target) {
                case TINYINT -> (Object) (byte) getLong(row);
                case SMALLINT -> (Object) (short) getLong(row);
                case BIGINT, INTERVAL_DAY_TIME -> (Object) getLong(row);
                case FLOAT -> (Object) getFloat(row);
                case DOUBLE -> (Object) getDouble(row);
                default -> (Object) (int) getLong(row);
            };
        }

        @Override
        @Nullable
        MemorySegment plainValues() {
            return plain ? data : null;
        }
    }

    static final class FloatView extends ColumnView {
        private final MemorySegment data;
        private final int width;
        private final int targetWidth;
        private final boolean bfloat16;

        FloatView(ViewInput source) {
            super(source);
            data = borrow(source.vector().getDataBuffer());
            width = ((BaseFixedWidthVector) source.vector()).getTypeWidth();
            targetWidth = TypeParts.primitiveWidth(source.type());
            bfloat16 = TypeParts.isBfloat16(source.vector().getField());
        }

        @Override
        public float getFloat(int row) {
            if (width == Float.BYTES) {
                return data.getFloat(row << 2);
            }
            short bits = data.getShort(row << 1);
            return bfloat16 ? Float.intBitsToFloat(bits << 16) : Float16.toFloat(bits);
        }

        @Override
        public double getDouble(int row) {
            return width == Double.BYTES ? data.getDouble(row << 3) : getFloat(row);
        }

        @Override
        Object value(int row) {
            return targetWidth == Float.BYTES ? (Object) getFloat(row) : (Object) getDouble(row);
        }

        @Override
        @Nullable
        MemorySegment plainValues() {
            return width == targetWidth ? data : null;
        }
    }
}
