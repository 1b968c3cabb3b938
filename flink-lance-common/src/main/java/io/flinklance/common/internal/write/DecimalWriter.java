package io.flinklance.common.internal.write;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.schema.LanceType;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Writes decimals of either width from decimals, integers or text, and unsigned 64-bit integers from decimals. */
final class DecimalWriter extends FixedWidthWriter {
    private static final int MAX_DIGITS = 76;

    private final ArrowType stored;
    private final @Nullable DecimalType declared;
    private final int scale;
    private final BigInteger smallest;
    private final BigInteger largest;
    private final long smallestLong;
    private final long largestLong;

    DecimalWriter(WriteTarget target) {
        super(target, target.field().getType() instanceof ArrowType.Decimal decimal ? decimal.getBitWidth() / 8 : 8);
        stored = target.field().getType();
        declared = target.input() instanceof DecimalType decimal ? decimal : null;
        if (stored instanceof ArrowType.Decimal decimal) {
            scale = decimal.getScale();
            largest = BigInteger.TEN.pow(decimal.getPrecision()).subtract(BigInteger.ONE);
            smallest = largest.negate();
        } else {
            scale = 0;
            largest = BigInteger.ONE.shiftLeft(64).subtract(BigInteger.ONE);
            smallest = BigInteger.ZERO;
        }
        largestLong = largest.min(BigInteger.valueOf(Long.MAX_VALUE)).longValueExact();
        smallestLong = smallest.max(BigInteger.valueOf(Long.MIN_VALUE)).longValueExact();
    }

    @Override
    void writeValue(RowData row, int position, int index) {
        if (declared == null) {
            boolean text = input == LogicalTypeRoot.VARCHAR || input == LogicalTypeRoot.CHAR;
            putDecimal(
                    index, text ? parse(row.getString(position).toString()) : new BigDecimal(integerAt(row, position)));
            return;
        }
        DecimalData value = row.getDecimal(position, declared.getPrecision(), declared.getScale());
        if (value == null) {
            // A binary row decodes the value here, and Flink answers an overflow with null.
            throw rejected("got a value that overflows " + declared + ".");
        }
        if (value.isCompact() && value.scale() == scale) {
            long unscaled = value.toUnscaledLong();
            if (unscaled < smallestLong || unscaled > largestLong) {
                throw overflow(value.toBigDecimal());
            }
            for (int word = 0; word < width / 8; word++) {
                putWord(index, word, word == 0 ? unscaled : unscaled >> 63);
            }
        } else {
            putDecimal(index, value.toBigDecimal());
        }
    }

    private BigDecimal parse(String text) {
        try {
            if (text.length() <= 4 * MAX_DIGITS) {
                BigDecimal value = new BigDecimal(text.trim());
                // Rescaling costs time by the exponent, so an absurd one stops here.
                if (Math.abs((long) value.scale()) <= 4 * MAX_DIGITS) {
                    return value;
                }
            }
            throw rejected("is " + LanceType.of(stored) + ", but got text with far too many digits.");
        } catch (NumberFormatException e) {
            throw rejected("is " + LanceType.of(stored) + ", but got text that is not a number.");
        }
    }

    private void putDecimal(int index, BigDecimal value) {
        if (value.scale() > scale
                && value.signum() != 0
                && value.stripTrailingZeros().scale() > scale) {
            throw rejected("is " + LanceType.of(stored) + ", which would round " + value + ". Round it first.");
        }
        BigInteger unscaled = value.setScale(scale).unscaledValue();
        if (unscaled.compareTo(smallest) < 0 || unscaled.compareTo(largest) > 0) {
            throw overflow(value);
        }
        for (int word = 0; word < width / 8; word++) {
            putWord(index, word, unscaled.shiftRight(64 * word).longValue());
        }
    }

    private void putWord(int index, int word, long bits) {
        MemoryUtil.putLong(address + (long) index * width + 8L * word, bits);
    }

    private SchemaMismatchException overflow(BigDecimal value) {
        return rejected("is " + LanceType.of(stored) + ", which " + value.toPlainString() + " overflows.");
    }
}
