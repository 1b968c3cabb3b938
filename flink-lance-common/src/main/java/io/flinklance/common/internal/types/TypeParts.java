package io.flinklance.common.internal.types;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceType;
import java.util.List;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.flink.table.types.logical.DistinctType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Facts about Flink's types that the mapping, the views and the writers all need. */
public final class TypeParts {
    static final ArrowType HALF = new ArrowType.FloatingPoint(FloatingPointPrecision.HALF);

    private TypeParts() {}

    /** Returns the type whose data structure holds the values: itself, unless it is a user's alias. */
    public static LogicalType unwrap(LogicalType type) {
        return type instanceof DistinctType alias ? unwrap(alias.getSourceType().copy(type.isNullable())) : type;
    }

    /** Whether the field holds brain floats, which Arrow sees as two bytes and Flink as FLOAT. */
    public static boolean isBfloat16(Field field) {
        return LanceType.Scalar.BFLOAT16.name().equals(field.getMetadata().get(LanceField.EXTENSION_NAME));
    }

    /** The type of a field's values as far as Flink is concerned: brain floats count as half floats. */
    static ArrowType valueType(Field field) {
        return isBfloat16(field) ? HALF : field.getType();
    }

    public static boolean isRow(LogicalType type) {
        return type.isAnyOf(LogicalTypeRoot.ROW, LogicalTypeRoot.STRUCTURED_TYPE);
    }

    public static boolean isMap(LogicalType type) {
        return type.isAnyOf(LogicalTypeRoot.MAP, LogicalTypeRoot.MULTISET);
    }

    /** Returns the key and value types of a map, or of a multiset, which maps its elements to their counts. */
    public static List<LogicalType> keyAndValue(LogicalType map) {
        return map.is(LogicalTypeRoot.MAP)
                ? map.getChildren()
                : List.of(map.getChildren().get(0), new IntType(false));
    }

    /** Returns the bytes of a value that Flink's binary arrays and Arrow lay out alike, or 0 for any other type. */
    public static int primitiveWidth(LogicalType type) {
        return switch (type.getTypeRoot()) {
            case TINYINT -> 1;
            case SMALLINT -> 2;
            case INTEGER, FLOAT -> 4;
            case BIGINT, DOUBLE -> 8;
            default -> 0;
        };
    }

    /** Returns the coarsest unit that holds a time or timestamp of the type's precision. */
    public static TimeUnit unitOf(LogicalType type) {
        return TimeUnit.values()[(LogicalTypeChecks.getPrecision(type) + 2) / 3];
    }

    public static int precisionOf(TimeUnit unit) {
        return 3 * unit.ordinal();
    }

    public static long perSecond(TimeUnit unit) {
        return switch (unit) {
            case SECOND -> 1;
            case MILLISECOND -> 1_000;
            case MICROSECOND -> 1_000_000;
            case NANOSECOND -> 1_000_000_000;
        };
    }
}
