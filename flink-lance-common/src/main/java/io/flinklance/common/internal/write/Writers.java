package io.flinklance.common.internal.write;

import io.flinklance.common.internal.types.TypeParts;
import io.flinklance.common.internal.write.ColumnWriter.Target;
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

    static ColumnWriter create(Target declared) {
        LogicalType input = TypeParts.unwrap(declared.input());
        Target target = new Target(declared.field(), input, declared.path(), declared.context());
        ArrowType stored = target.field().getType();
        return switch (stored.getTypeID()) {
            case Null -> new Nulls(target);
            case Bool -> new NumberWriters.Booleans(target);
            case Int ->
                input.is(LogicalTypeRoot.DECIMAL)
                        ? new DecimalWriter(target)
                        : NumberWriters.integers(target, (ArrowType.Int) stored);
            case FloatingPoint -> NumberWriters.floats(target, (ArrowType.FloatingPoint) stored);
            case Decimal -> new DecimalWriter(target);
            case Utf8, LargeUtf8 ->
                LanceField.ARROW_JSON.equals(target.field().getMetadata().get(LanceField.EXTENSION_NAME))
                        ? new BytesWriters.Json(target)
                        : new BytesWriters.Strings(target);
            case Binary, LargeBinary -> new BytesWriters.Binaries(target);
            case FixedSizeBinary ->
                TypeParts.isBfloat16(target.field())
                        ? new NumberWriters.BrainFloats(target)
                        : new BytesWriters.FixedBinaries(target, (ArrowType.FixedSizeBinary) stored);
            case Date -> new TemporalWriters.Dates(target, (ArrowType.Date) stored);
            case Time -> new TemporalWriters.Times(target, (ArrowType.Time) stored);
            case Duration -> new TemporalWriters.Durations(target, (ArrowType.Duration) stored);
            case Timestamp -> new TemporalWriters.Timestamps(target, (ArrowType.Timestamp) stored);
            case List, LargeList -> new ListWriters.Lists(target);
            case FixedSizeList -> new ListWriters.Vectors(target, (ArrowType.FixedSizeList) stored);
            case Map -> new ListWriters.Maps(target);
            case Struct -> new StructWriter(target);
            default ->
                throw new IllegalArgumentException("Column '" + target.path() + "' has no Lance type: " + stored);
        };
    }

    private static final class Nulls extends ColumnWriter {
        Nulls(Target target) {
            super(target);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            throw rejected("has the type null in the table, so it cannot hold a value. Drop it and add it again.");
        }

        @Override
        void writeBlank(int index) {}

        @Override
        void resize(int newCapacity) {}

        @Override
        long fixedBytes() {
            return 0;
        }

        @Override
        void export(int count, List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
            nodes.add(new ArrowFieldNode(count, count));
        }
    }
}
