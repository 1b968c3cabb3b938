package io.flinklance.internal.file.read.encoding;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.vector.BooleanBuilder;
import io.flinklance.internal.file.read.vector.FixedListBuilder;
import io.flinklance.internal.file.read.vector.FixedWidthBuilder;
import io.flinklance.internal.file.read.vector.StructBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;
import io.flinklance.internal.proto.LayoutProto;
import io.flinklance.internal.proto.LayoutProto.Encoding;
import io.flinklance.internal.schema.Limits;
import java.util.List;
import java.util.Optional;

/** Describes how a value of fixed width lies in a row: in a full-zip page, or as part of a packed struct. */
public sealed interface RowShape {
    /** The bytes of one value. */
    int bytes();

    /** Appends the value at the start of each of the rows, which lie {@code stride} bytes apart. */
    void append(Slice rows, int stride, int count, VectorBuilder builder);

    /** Returns the values of this shape that lie back to back in the data. */
    default Values over(ByteSource data) {
        return inPieces(data);
    }

    private Values inPieces(ByteSource data) {
        int width = bytes();
        int pieceRows = Math.max(1, (128 << 10) / Math.max(1, width));
        return (builder, from, count) -> {
            for (int done = 0; done < count; done += Math.min(count - done, pieceRows)) {
                int piece = Math.min(count - done, pieceRows);
                append(data.slice(Math.multiplyExact(from + done, width), (long) piece * width), width, piece, builder);
            }
        };
    }

    static RowShape of(Encoding encoding) {
        return of(encoding, 1);
    }

    private static RowShape of(Encoding encoding, int perRow) {
        return switch (encoding.getKindCase()) {
            case FIXED_SIZE_LIST -> {
                LayoutProto.FixedSizeList list = encoding.getFixedSizeList();
                int dimension = Damage.atMost(list.getDimension(), Limits.MAX_VALUE_BYTES, "a list's length");
                RowShape items = of(list.getValues(), Math.multiplyExact(perRow, dimension));
                yield new FixedLists(dimension, perRow, list.getHasValidity(), items);
            }
            case PACKED_STRUCT -> {
                check(perRow == 1, "a packed struct lies in a list");
                yield new PackedStruct(encoding.getPackedStruct().getChildBitsList().stream()
                        .<RowShape>map(bits -> new Flat(bits, 1))
                        .toList());
            }
            case CONSTANT -> {
                check(!encoding.getConstant().hasValue(), "a constant lies in a row");
                yield new Blank(perRow);
            }
            default -> new Flat(ChunkDecoders.flatBits(encoding), perRow);
        };
    }

    /** Each row has {@code perRow} plain values, which is more than one inside fixed-size lists. */
    record Flat(long bits, int perRow) implements RowShape {
        @Override
        public int bytes() {
            return Damage.atMost((Math.multiplyExact(bits, perRow) + 7) >> 3, Limits.MAX_VALUE_BYTES, "a value's size");
        }

        @Override
        public void append(Slice rows, int stride, int count, VectorBuilder builder) {
            if (bits == 1) {
                for (int row = 0; row < count; row++) {
                    builder.as(BooleanBuilder.class).append(rows, 8L * row * stride, perRow);
                }
            } else {
                FixedWidthBuilder.of(builder, bits).appendStrided(rows, stride, count, perRow);
            }
        }

        @Override
        public Values over(ByteSource data) {
            return bits * perRow % 8 == 0 ? new Values.Fixed(bits, data) : RowShape.super.over(data);
        }
    }

    /** A fixed-size list stores the validity bitmap of its items, if they have one, and then the items. */
    record FixedLists(int dimension, int perRow, boolean hasValidity, RowShape items) implements RowShape {
        @Override
        public int bytes() {
            return Math.addExact(validityBytes(), items.bytes());
        }

        private int validityBytes() {
            return hasValidity ? (int) (((long) perRow * dimension + 7) / 8) : 0;
        }

        @Override
        public void append(Slice rows, int stride, int count, VectorBuilder builder) {
            VectorBuilder itemBuilder = FixedListBuilder.of(builder, dimension).items();
            int start = itemBuilder.count();
            int itemsPerRow = perRow * dimension;
            items.append(rows.from(validityBytes()), stride, count, itemBuilder);
            for (int row = 0; hasValidity && row < count; row++) {
                itemBuilder.nulls().setWhere(start + row * itemsPerRow, false, rows, 8L * row * stride, itemsPerRow);
            }
            builder.advance(Math.multiplyExact(count, perRow));
        }

        @Override
        public Values over(ByteSource data) {
            Values plain = items.over(data);
            boolean contiguous = !hasValidity && (plain instanceof Values.Fixed || plain instanceof Values.Lists);
            return contiguous ? new Values.Lists(dimension, plain) : RowShape.super.over(data);
        }
    }

    /** A packed struct stores its children side by side. */
    record PackedStruct(List<RowShape> children) implements RowShape {
        @Override
        public int bytes() {
            return children.stream().mapToInt(RowShape::bytes).reduce(0, Math::addExact);
        }

        @Override
        public void append(Slice rows, int stride, int count, VectorBuilder builder) {
            List<Optional<VectorBuilder>> targets =
                    builder.as(StructBuilder.class).packedChildren(children.size());
            int offset = 0;
            for (int i = 0; i < children.size(); i++) {
                RowShape child = children.get(i);
                Optional<VectorBuilder> target = targets.get(i);
                if (target.isPresent()) {
                    child.append(rows.from(offset), stride, count, target.get());
                }
                offset += child.bytes();
            }
            builder.advance(count);
        }
    }

    /** Lance stores no bytes for lists whose items are all null. */
    record Blank(int perRow) implements RowShape {
        @Override
        public int bytes() {
            return 0;
        }

        @Override
        public void append(Slice rows, int stride, int count, VectorBuilder builder) {
            builder.appendBlanks(Math.multiplyExact(count, perRow));
        }
    }
}
