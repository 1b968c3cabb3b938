package io.flinklance.internal.expr;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongToIntFunction;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.util.ByteFunctionHelpers;
import org.apache.arrow.memory.util.Float16;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BaseLargeVariableWidthVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;

/**
 * Tests the values of one Arrow vector. The literal is converted to the vector's unit once for each batch, and values
 * are read through NIO buffers, whose checks cost less than those of Arrow's getters.
 */
final class VectorComparisons {
    private static final long MILLIS_PER_DAY = 86_400_000;

    private VectorComparisons() {}

    /** The rows that are null, or with {@code isNull} false those that are not. */
    static int[] byNullness(FieldVector vector, int[] rows, boolean isNull) {
        int nulls = vector instanceof NullVector ? vector.getValueCount() : vector.getNullCount();
        if (nulls == 0 || nulls == vector.getValueCount()) {
            return (nulls > 0) == isNull ? rows : new int[0];
        }
        ByteBuffer validity = bytes(vector.getValidityBuffer());
        return SelectedRows.filter(rows, row -> isSet(validity, row) != isNull);
    }

    /** Gives, for a row that is not null, a number with the sign of its value less the literal. */
    static IntUnaryOperator orderAgainst(FieldVector vector, Object literal) {
        ArrowType type = vector.getField().getType();
        boolean integers =
                type instanceof ArrowType.Int || type instanceof ArrowType.Time || type instanceof ArrowType.Duration;
        if (literal instanceof Boolean bound && type instanceof ArrowType.Bool) {
            ByteBuffer bits = bytes(vector.getDataBuffer());
            return row -> Boolean.compare(isSet(bits, row), bound);
        }
        if (literal instanceof Double boxed && (integers || isFloat(vector))) {
            double bound = boxed;
            IntToDoubleFunction values = integers ? integersAsDoubles(vector) : floats(vector);
            return row -> Double.compare(values.applyAsDouble(row), bound);
        }
        if ((literal instanceof Long || literal instanceof BigDecimal)
                && (integers || type instanceof ArrowType.Decimal)) {
            BigDecimal bound = literal instanceof Long whole ? BigDecimal.valueOf(whole) : (BigDecimal) literal;
            return type instanceof ArrowType.Decimal decimal
                    ? decimalOrder(vector, decimal, bound)
                    : integerOrder(vector, bound);
        }
        if (literal instanceof LocalDate date && type instanceof ArrowType.Date stored) {
            long bound = date.toEpochDay();
            IntToLongFunction values = longs(vector);
            return stored.getUnit() == DateUnit.DAY
                    ? row -> Long.compare(values.applyAsLong(row), bound)
                    : row -> Long.compare(Math.floorDiv(values.applyAsLong(row), MILLIS_PER_DAY), bound);
        }
        if (literal instanceof Instant time && type instanceof ArrowType.Timestamp stored) {
            BigDecimal seconds = BigDecimal.valueOf(time.getEpochSecond()).add(BigDecimal.valueOf(time.getNano(), 9));
            // Arrow numbers its units from seconds to nanoseconds, each a thousandth of the one before.
            return integerOrder(
                    vector, seconds.movePointRight(3 * stored.getUnit().getFlatbufID()));
        }
        if (literal instanceof String text && (type instanceof ArrowType.Utf8 || type instanceof ArrowType.LargeUtf8)) {
            return textOrder(vector, text.getBytes(StandardCharsets.UTF_8));
        }
        if (literal instanceof String text && type instanceof ArrowType.Decimal) {
            // A host shows a decimal as text if it has more digits than the host's own decimals.
            return row -> ((BigDecimal) vector.getObject(row)).toPlainString().compareTo(text);
        }
        throw new SchemaMismatchException("Column '" + vector.getName() + "' has the type " + type
                + ", which cannot be compared with the " + literal.getClass().getSimpleName() + " " + literal + ".");
    }

    private static IntUnaryOperator integerOrder(FieldVector vector, BigDecimal bound) {
        IntToLongFunction values = longs(vector);
        if (vector instanceof UInt8Vector) {
            // Flipping the top bit subtracts 2^63, and so gives unsigned values the order of signed ones.
            LongToIntFunction order = longOrder(bound.add(BigDecimal.valueOf(Long.MIN_VALUE)));
            return row -> order.applyAsInt(values.applyAsLong(row) ^ Long.MIN_VALUE);
        }
        LongToIntFunction order = longOrder(bound);
        return row -> order.applyAsInt(values.applyAsLong(row));
    }

    private static IntUnaryOperator decimalOrder(FieldVector vector, ArrowType.Decimal type, BigDecimal bound) {
        ByteBuffer data = bytes(vector.getDataBuffer());
        LongToIntFunction unscaledOrder = longOrder(bound.movePointRight(type.getScale()));
        boolean twoWords = type.getBitWidth() == 128;
        return row -> twoWords && data.getLong(16 * row + 8) == data.getLong(16 * row) >> 63
                ? unscaledOrder.applyAsInt(data.getLong(16 * row))
                : ((BigDecimal) vector.getObject(row)).compareTo(bound);
    }

    /** Orders longs against a number that may have a fraction, or lie beyond their range. */
    private static LongToIntFunction longOrder(BigDecimal bound) {
        BigInteger floor = bound.setScale(0, RoundingMode.FLOOR).toBigInteger();
        if (floor.bitLength() >= Long.SIZE) {
            int order = -floor.signum();
            return value -> order;
        }
        long limit = floor.longValue();
        int orderAtLimit = new BigDecimal(floor).compareTo(bound);
        return value -> value == limit ? orderAtLimit : Long.compare(value, limit);
    }

    private static IntUnaryOperator textOrder(FieldVector vector, byte[] bound) {
        ArrowBuf data = vector.getDataBuffer();
        ByteBuffer offsets = bytes(vector.getOffsetBuffer());
        IntUnaryOperator start = vector instanceof BaseLargeVariableWidthVector
                ? row -> Math.toIntExact(offsets.getLong(row << 3))
                : row -> offsets.getInt(row << 2);
        return row -> ByteFunctionHelpers.compare(
                data, start.applyAsInt(row), start.applyAsInt(row + 1), bound, 0, bound.length);
    }

    private static IntToLongFunction longs(FieldVector vector) {
        ByteBuffer data = bytes(vector.getDataBuffer());
        int width = ((BaseFixedWidthVector) vector).getTypeWidth();
        boolean unsigned = vector.getField().getType() instanceof ArrowType.Int type && !type.getIsSigned();
        long mask = unsigned ? -1L >>> (Long.SIZE - Byte.SIZE * width) : -1L;
        return switch (width) {
            case Long.BYTES -> row -> data.getLong(row << 3);
            case Integer.BYTES -> row -> data.getInt(row << 2) & mask;
            case Short.BYTES -> row -> data.getShort(row << 1) & mask;
            default -> row -> data.get(row) & mask;
        };
    }

    private static IntToDoubleFunction integersAsDoubles(FieldVector vector) {
        if (vector instanceof UInt8Vector unsigned) {
            return row -> unsigned.getObjectNoOverflow(row).doubleValue();
        }
        IntToLongFunction values = longs(vector);
        return row -> (double) values.applyAsLong(row);
    }

    private static boolean isFloat(FieldVector vector) {
        return vector.getField().getType() instanceof ArrowType.FloatingPoint
                || LanceType.Scalar.BFLOAT16
                        .toString()
                        .equals(vector.getField().getMetadata().get(LanceField.EXTENSION_NAME));
    }

    private static IntToDoubleFunction floats(FieldVector vector) {
        ByteBuffer data = bytes(vector.getDataBuffer());
        if (vector.getField().getType() instanceof ArrowType.FloatingPoint type) {
            return switch (type.getPrecision()) {
                case DOUBLE -> row -> data.getDouble(row << 3);
                case SINGLE -> row -> data.getFloat(row << 2);
                case HALF -> row -> Float16.toFloat(data.getShort(row << 1));
            };
        }
        // A bfloat16 is the upper half of a float.
        return row -> Float.intBitsToFloat(data.getShort(row << 1) << 16);
    }

    private static boolean isSet(ByteBuffer bits, int row) {
        return (bits.get(row >>> 3) & (1 << (row & 7))) != 0;
    }

    private static ByteBuffer bytes(ArrowBuf buffer) {
        return buffer.nioBuffer(0, (int) Math.min(buffer.capacity(), Integer.MAX_VALUE))
                .order(ByteOrder.nativeOrder());
    }
}
