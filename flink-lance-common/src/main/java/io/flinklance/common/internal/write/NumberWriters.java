package io.flinklance.common.internal.write;

import io.flinklance.common.internal.types.TypeParts;
import io.flinklance.common.internal.write.ColumnWriter.WriteTarget;
import io.flinklance.internal.schema.LanceType;
import java.nio.ByteBuffer;
import org.apache.arrow.memory.util.Float16;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryArrayData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** These writers fill boolean, integer and float columns. */
final class NumberWriters {
    private NumberWriters() {}

    static ColumnWriter integers(WriteTarget target, ArrowType.Int stored) {
        int width = stored.getBitWidth() / 8;
        boolean same = stored.getIsSigned() && TypeParts.primitiveWidth(target.input()) == width;
        return same ? new UnchangedWriter(target, width) : new IntegerWriter(target, stored);
    }

    static ColumnWriter floats(WriteTarget target, ArrowType.FloatingPoint stored) {
        return switch (stored.getPrecision()) {
            case HALF -> new FloatWriter(target, 2);
            case SINGLE ->
                target.input().is(LogicalTypeRoot.FLOAT) ? new UnchangedWriter(target, 4) : new FloatWriter(target, 4);
            case DOUBLE ->
                target.input().is(LogicalTypeRoot.DOUBLE) ? new UnchangedWriter(target, 8) : new FloatWriter(target, 8);
        };
    }

    /** Writes numbers that are stored as Flink holds them. Arrays of them, embeddings above all, are copied in bulk. */
    private static final class UnchangedWriter extends FixedWidthWriter {
        UnchangedWriter(WriteTarget target, int width) {
            super(target, width);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            if (input == LogicalTypeRoot.BIGINT) {
                MemoryUtil.putLong(address + 8L * index, row.getLong(position));
            } else if (input == LogicalTypeRoot.DOUBLE) {
                MemoryUtil.putLong(address + 8L * index, Double.doubleToRawLongBits(row.getDouble(position)));
            } else if (input == LogicalTypeRoot.INTEGER) {
                MemoryUtil.putInt(address + 4L * index, row.getInt(position));
            } else if (input == LogicalTypeRoot.FLOAT) {
                MemoryUtil.putInt(address + 4L * index, Float.floatToRawIntBits(row.getFloat(position)));
            } else {
                put(index, integerAt(row, position));
            }
        }

        @Override
        void writeAll(ArrayData array, int start) {
            if (array.size() == 0) {
                return;
            }
            if (array instanceof BinaryArrayData binary && !binary.anyNull()) {
                int values = binary.getOffset() + BinaryArrayData.calculateHeaderInBytes(binary.size());
                data.put(start * width, binary.getSegments(), values, binary.size() * width);
            } else if (array instanceof GenericArrayData generic && generic.isPrimitiveArray()) {
                copyPrimitives(generic, start);
            } else {
                super.writeAll(array, start);
            }
        }

        private void copyPrimitives(GenericArrayData array, int start) {
            ByteBuffer bytes = data.bytes();
            switch (input) {
                case FLOAT -> bytes.asFloatBuffer().put(start, array.toFloatArray());
                case DOUBLE -> bytes.asDoubleBuffer().put(start, array.toDoubleArray());
                case BIGINT -> bytes.asLongBuffer().put(start, array.toLongArray());
                case INTEGER -> bytes.asIntBuffer().put(start, array.toIntArray());
                case SMALLINT -> bytes.asShortBuffer().put(start, array.toShortArray());
                default -> bytes.put(start, array.toByteArray());
            }
        }
    }

    /** Writes integers that are widened, or stored unsigned. */
    private static final class IntegerWriter extends FixedWidthWriter {
        private final ArrowType.Int stored;
        private final long smallest;
        private final long largest;

        IntegerWriter(WriteTarget target, ArrowType.Int stored) {
            super(target, stored.getBitWidth() / 8);
            this.stored = stored;
            int valueBits = Math.min(63, stored.getBitWidth() - (stored.getIsSigned() ? 1 : 0));
            largest = -1L >>> (64 - valueBits);
            smallest = stored.getIsSigned() ? ~largest : 0;
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            long value = integerAt(row, position);
            if (value < smallest || value > largest) {
                throw rejected("is " + LanceType.of(stored) + ", which cannot hold " + value + ".");
            }
            put(index, value);
        }
    }

    /** Writes floats that are widened, or rounded to half precision. */
    private static final class FloatWriter extends FixedWidthWriter {
        FloatWriter(WriteTarget target, int width) {
            super(target, width);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            if (width == 2) {
                put(index, half(row.getFloat(position)));
                return;
            }
            double value = input == LogicalTypeRoot.FLOAT ? row.getFloat(position) : (double) integerAt(row, position);
            put(index, width == 8 ? Double.doubleToRawLongBits(value) : Float.floatToRawIntBits((float) value));
        }

        private short half(float value) {
            short half = Float16.toFloat16(value);
            if (Float.isFinite(value) && Float.isInfinite(Float16.toFloat(half))) {
                throw rejected("is halffloat, which ends at 65504 and cannot hold " + value + ".");
            }
            return half;
        }
    }

    /** Writes the upper half of a float, rounded to the nearest even. */
    static final class BrainFloatWriter extends FixedWidthWriter {
        BrainFloatWriter(WriteTarget target) {
            super(target, 2);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            float value = row.getFloat(position);
            int bits = Float.floatToIntBits(value);
            int rounded = (bits + 0x7fff + ((bits >>> 16) & 1)) >>> 16;
            if (Float.isFinite(value) && Float.isInfinite(Float.intBitsToFloat(rounded << 16))) {
                throw rejected("is bfloat16, which cannot hold " + value + ".");
            }
            put(index, rounded);
        }
    }

    static final class BooleanWriter extends ColumnWriter {
        private final Block bits = block();
        private long address;

        BooleanWriter(WriteTarget target) {
            super(target);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            setBit(address, index, row.getBoolean(position));
        }

        @Override
        void writeBlank(int index) {
            setBit(address, index, false);
        }

        @Override
        void resize(int newCapacity) {
            bits.reserve((newCapacity + 63L) / 64 * 8);
            address = bits.address();
        }

        @Override
        long fixedBytes() {
            return 1;
        }
    }
}
