package io.flinklance.common.internal.read;

import io.flinklance.common.internal.read.ColumnView.ViewInput;
import io.flinklance.common.internal.types.TypeParts;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Chooses the view for a vector and a Flink type. */
final class Views {
    private Views() {}

    static ColumnView create(@Nullable ValueVector vector, LogicalType declared, String path) {
        LogicalType type = TypeParts.unwrap(declared);
        if (vector == null) {
            return new NullView(path, !type.isNullable());
        }
        ViewInput source = new ViewInput(vector, type, path);
        ArrowType stored = vector.getField().getType();
        return switch (stored.getTypeID()) {
            case Null -> new NullView(path, !type.isNullable());
            case Bool -> new NumberViews.BooleanView(source);
            case Int ->
                type.is(LogicalTypeRoot.DECIMAL)
                        ? new DecimalView(source)
                        : new NumberViews.IntegerView(source, ((ArrowType.Int) stored).getIsSigned());
            case FloatingPoint -> new NumberViews.FloatView(source);
            case Decimal -> new DecimalView(source);
            case Utf8, LargeUtf8 -> new BytesViews.StringView(source);
            case Binary, LargeBinary -> new BytesViews.BinaryView(source);
            case FixedSizeBinary ->
                TypeParts.isBfloat16(vector.getField())
                        ? new NumberViews.FloatView(source)
                        : new BytesViews.FixedBinaryView(source);
            case Date ->
                ((ArrowType.Date) stored).getUnit() == DateUnit.DAY
                        ? new NumberViews.IntegerView(source, true)
                        : new TemporalViews.DayView(source);
            case Time -> TemporalViews.millisOrCount(source, ((ArrowType.Time) stored).getUnit());
            case Duration -> TemporalViews.millisOrCount(source, ((ArrowType.Duration) stored).getUnit());
            case Timestamp -> new TemporalViews.TimestampView(source, ((ArrowType.Timestamp) stored).getUnit());
            case List, LargeList, FixedSizeList -> new ArrayView(source);
            case Map -> new MapView(source);
            case Struct -> new StructView(source);
            default -> throw new IllegalArgumentException("Column '" + path + "' has no Lance type: " + stored);
        };
    }
}
