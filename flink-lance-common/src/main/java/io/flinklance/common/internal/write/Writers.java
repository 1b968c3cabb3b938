package io.flinklance.common.internal.write;

import io.flinklance.common.internal.types.TypeParts;
import io.flinklance.common.internal.write.ColumnWriter.WriteTarget;
import io.flinklance.internal.schema.LanceField;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Chooses the writer for a stored field and the Flink type that fills it. */
final class Writers {
    private Writers() {}

    static ColumnWriter create(WriteTarget declared) {
        LogicalType input = TypeParts.unwrap(declared.input());
        WriteTarget target = new WriteTarget(declared.field(), input, declared.path(), declared.context());
        ArrowType stored = target.field().getType();
        return switch (stored.getTypeID()) {
            case Null -> new NullWriter(target);
            case Bool -> new NumberWriters.BooleanWriter(target);
            case Int ->
                input.is(LogicalTypeRoot.DECIMAL)
                        ? new DecimalWriter(target)
                        : NumberWriters.integers(target, (ArrowType.Int) stored);
            case FloatingPoint -> NumberWriters.floats(target, (ArrowType.FloatingPoint) stored);
            case Decimal -> new DecimalWriter(target);
            case Utf8, LargeUtf8 ->
                LanceField.ARROW_JSON.equals(target.field().getMetadata().get(LanceField.EXTENSION_NAME))
                        ? new BytesWriters.JsonWriter(target)
                        : new BytesWriters.StringWriter(target);
            case Binary, LargeBinary -> new BytesWriters.BinaryWriter(target);
            case FixedSizeBinary ->
                TypeParts.isBfloat16(target.field())
                        ? new NumberWriters.BrainFloatWriter(target)
                        : new BytesWriters.FixedBinaryWriter(target, (ArrowType.FixedSizeBinary) stored);
            case Date -> new TemporalWriters.DateWriter(target, (ArrowType.Date) stored);
            case Time -> new TemporalWriters.TimeWriter(target, (ArrowType.Time) stored);
            case Duration -> new TemporalWriters.DurationWriter(target, (ArrowType.Duration) stored);
            case Timestamp -> new TemporalWriters.TimestampWriter(target, (ArrowType.Timestamp) stored);
            case List, LargeList -> new ListWriters.ListWriter(target);
            case FixedSizeList -> new ListWriters.FixedListWriter(target, (ArrowType.FixedSizeList) stored);
            case Map -> new ListWriters.MapWriter(target);
            case Struct -> new StructWriter(target);
            default ->
                throw new IllegalArgumentException("Column '" + target.path() + "' has no Lance type: " + stored);
        };
    }

    private static final class NullWriter extends FixedWidthWriter {
        NullWriter(WriteTarget target) {
            super(target, 0);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            throw rejected("has the type null in the table, so it cannot hold a value. Drop it and add it again.");
        }

        @Override
        void export(int count, List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
            nodes.add(new ArrowFieldNode(count, count));
        }
    }
}
