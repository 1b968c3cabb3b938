package io.flinklance.common.internal.read;

import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.DecimalType;
import org.jspecify.annotations.Nullable;

/** Shows decimals or integers as DECIMAL, and decimals too long for it as text. */
final class DecimalView extends ColumnView {
    private final MemorySegment data;
    private final int width;
    private final int scale;
    private final boolean signed;
    private final @Nullable DecimalType target;

    /** Unscaled values below this go into Flink's compact form as they are. */
    private final long compactLimit;

    DecimalView(ViewInput source) {
        super(source);
        ArrowType stored = source.vector().getField().getType();
        data = borrow(source.vector().getDataBuffer());
        width = ((BaseFixedWidthVector) source.vector()).getTypeWidth();
        scale = stored instanceof ArrowType.Decimal decimal ? decimal.getScale() : 0;
        signed = !(stored instanceof ArrowType.Int integer) || integer.getIsSigned();
        target = source.type() instanceof DecimalType decimal ? decimal : null;
        compactLimit = target != null && target.getScale() == scale && DecimalData.isCompact(target.getPrecision())
                ? BigInteger.TEN.pow(target.getPrecision()).longValueExact()
                : 0;
    }

    @Override
    Object value(int row) {
        if (target == null) {
            return StringData.fromString(anyDecimal(row).toPlainString());
        }
        BigDecimal value;
        if (width == 16 && data.getLong(16 * row + 8) == data.getLong(16 * row) >> 63) {
            long unscaled = data.getLong(16 * row);
            if (unscaled < compactLimit && unscaled > -compactLimit) {
                return DecimalData.fromUnscaledLong(unscaled, target.getPrecision(), scale);
            }
            value = BigDecimal.valueOf(unscaled, scale);
        } else {
            value = anyDecimal(row);
        }
        DecimalData decimal = DecimalData.fromBigDecimal(value, target.getPrecision(), target.getScale());
        if (decimal == null) {
            throw unreadable("holds " + value + ", which overflows " + target + ". Declare it with more digits.");
        }
        return decimal;
    }

    private BigDecimal anyDecimal(int row) {
        byte[] bigEndian = new byte[width];
        for (int i = 0; i < width; i++) {
            bigEndian[i] = data.get(width * row + width - 1 - i);
        }
        return new BigDecimal(signed ? new BigInteger(bigEndian) : new BigInteger(1, bigEndian), scale);
    }
}
