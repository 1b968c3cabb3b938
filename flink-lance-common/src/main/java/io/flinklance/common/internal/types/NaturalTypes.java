package io.flinklance.common.internal.types;

import java.util.List;
import java.util.Objects;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BinaryType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** Finds the narrowest Flink type that holds every value of an Arrow field. */
final class NaturalTypes {
    /** Stands for a type that Flink lacks. Nothing of such a type can be read as this. */
    static final LogicalType PLACEHOLDER = new VarBinaryType(VarBinaryType.MAX_LENGTH);

    private NaturalTypes() {}

    /** Returns the type, with {@link #PLACEHOLDER} for each part that has none. */
    static LogicalType of(Field field) {
        List<Field> children = field.getChildren();
        LogicalType type = switch (field.getType().getTypeID()) {
            case Struct ->
                new RowType(children.stream()
                        .map(child -> new RowType.RowField(child.getName(), of(child)))
                        .toList());
            case List, LargeList, FixedSizeList -> new ArrayType(of(children.get(0)));
            case Map -> {
                List<Field> entry = children.get(0).getChildren();
                yield new MapType(of(entry.get(0)), of(entry.get(1)));
            }
            default -> Objects.requireNonNullElse(leaf(TypeParts.valueType(field)), PLACEHOLDER);
        };
        return type.copy(field.isNullable());
    }

    static @Nullable LogicalType leaf(ArrowType type) {
        return switch (type.getTypeID()) {
            case Bool -> new BooleanType();
            case Int -> integer((ArrowType.Int) type);
            case FloatingPoint ->
                ((ArrowType.FloatingPoint) type).getPrecision() == FloatingPointPrecision.DOUBLE
                        ? new DoubleType()
                        : new FloatType();
            case Decimal -> decimal((ArrowType.Decimal) type);
            // SQL cannot declare a column of the type NULL.
            case Utf8, LargeUtf8, Null -> VarCharType.STRING_TYPE;
            case Binary, LargeBinary -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
            case FixedSizeBinary -> {
                int width = ((ArrowType.FixedSizeBinary) type).getByteWidth();
                yield width == 0 ? new VarBinaryType(VarBinaryType.MAX_LENGTH) : new BinaryType(width);
            }
            case Date -> new DateType();
            // Flink's TIME and INTERVAL hold only milliseconds, so finer units stay counts.
            case Time -> {
                ArrowType.Time time = (ArrowType.Time) type;
                yield time.getBitWidth() == 32 ? new TimeType(TypeParts.precisionOf(time.getUnit())) : new BigIntType();
            }
            case Duration -> new BigIntType();
            case Timestamp -> {
                ArrowType.Timestamp timestamp = (ArrowType.Timestamp) type;
                int precision = TypeParts.precisionOf(timestamp.getUnit());
                yield timestamp.getTimezone() == null
                        ? new TimestampType(precision)
                        : new LocalZonedTimestampType(precision);
            }
            default -> null;
        };
    }

    private static LogicalType integer(ArrowType.Int type) {
        return switch (type.getIsSigned() ? type.getBitWidth() : 2 * type.getBitWidth()) {
            case 8 -> new TinyIntType();
            case 16 -> new SmallIntType();
            case 32 -> new IntType();
            case 64 -> new BigIntType();
            default -> new DecimalType(20, 0);
        };
    }

    private static @Nullable LogicalType decimal(ArrowType.Decimal type) {
        int scale = Math.max(type.getScale(), 0);
        int precision = Math.max(type.getPrecision() - type.getScale(), 0) + scale;
        return precision > DecimalType.MAX_PRECISION ? null : new DecimalType(precision, scale);
    }
}
