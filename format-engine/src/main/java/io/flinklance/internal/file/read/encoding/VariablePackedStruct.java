package io.flinklance.internal.file.read.encoding;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.io.Decompressor;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.vector.StructBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.LayoutProto;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Decodes structs whose children lie side by side, those of variable width behind their length. */
final class VariablePackedStruct implements ValueDecoder {
    /** A child has a length of {@code lengthBytes} before it or, if that is 0, a fixed size. */
    private record Child(int lengthBytes, int fixedBytes, ValueDecoder decoder) {}

    private final List<Child> children = new ArrayList<>();
    private final ValueCollector collector = new ValueCollector();
    private final Scratch rowPositions = new Scratch();

    VariablePackedStruct(LayoutProto.VariablePackedStruct description, Decompressor decompressor) {
        for (LayoutProto.VariablePackedStruct.Child child : description.getChildrenList()) {
            if (child.hasLengthBits()) {
                children.add(new Child(
                        ChunkDecoders.wordBytes(child.getLengthBits()),
                        0,
                        ValueDecoder.of(child.getValues(), decompressor)));
            } else {
                RowShape shape = RowShape.of(child.getValues());
                check(shape.bytes() * 8L == child.getValueBits(), "a packed child has two different widths");
                children.add(new Child(
                        0,
                        shape.bytes(),
                        (stored, builder) -> shape.over(stored.data()).appendTo(builder, 0, stored.size())));
            }
        }
    }

    @Override
    public void append(Values.Variable stored, VectorBuilder builder) {
        int count = stored.size();
        List<Optional<VectorBuilder>> targets = builder.as(StructBuilder.class).packedChildren(children.size());
        int[] consumed = rowPositions.ints(count);
        Arrays.fill(consumed, 0, count, 0);
        for (int i = 0; i < children.size(); i++) {
            Child child = children.get(i);
            for (int row = 0; row < count; row++) {
                consumed[row] = collect(child, stored.get(row), consumed[row]);
            }
            Values.Variable values = collector.drain();
            targets.get(i).ifPresent(target -> child.decoder().append(values, target));
        }
        builder.advance(count);
    }

    /** Collects the child that starts at the given place in the row, and returns where it ends. */
    private int collect(Child child, Slice row, int at) {
        if (row.length() == 0) {
            collector.addZeros(child.fixedBytes());
            return at;
        }
        long size = child.lengthBytes() == 0 ? child.fixedBytes() : row.number(at, child.lengthBytes());
        collector.add(row.slice((long) at + child.lengthBytes(), size));
        return at + child.lengthBytes() + (int) size;
    }
}
