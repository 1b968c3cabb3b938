package io.flinklance.internal.file.read.encoding;

import static io.flinklance.internal.file.read.io.Damage.check;

import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Slice;
import io.flinklance.internal.file.read.vector.BooleanBuilder;
import io.flinklance.internal.file.read.vector.FixedListBuilder;
import io.flinklance.internal.file.read.vector.FixedWidthBuilder;
import io.flinklance.internal.file.read.vector.VariableWidthBuilder;
import io.flinklance.internal.file.read.vector.VectorBuilder;

/** Decoded values, any range of which can be appended to a vector builder. */
public interface Values {
    Values NULLS = (builder, from, count) -> builder.appendNulls(count);

    void appendTo(VectorBuilder builder, long from, int count);

    /** These values have one width and lie back to back. */
    record Fixed(long bits, ByteSource data) implements Values {
        @Override
        public void appendTo(VectorBuilder builder, long from, int count) {
            if (bits == 1) {
                builder.as(BooleanBuilder.class).append(data, from, count);
            } else {
                FixedWidthBuilder.of(builder, bits).append(data, from, count);
            }
        }
    }

    /** Value i is the data from {@code starts[i]} to {@code starts[i + 1]}. The starts never fall. */
    record Variable(Slice data, int[] starts, int size) implements Values {
        @Override
        public void appendTo(VectorBuilder builder, long from, int count) {
            check(from + count <= size, "a chunk has too few values");
            builder.as(VariableWidthBuilder.class).append(data, 0, starts, (int) from, count);
        }

        public Slice get(int index) {
            return data.slice(starts[index], starts[index + 1] - starts[index]);
        }
    }

    /** These values have a bitmap in which a clear bit means null. */
    record Masked(ByteSource validity, Values values) implements Values {
        @Override
        public void appendTo(VectorBuilder builder, long from, int count) {
            int start = builder.count();
            values.appendTo(builder, from, count);
            builder.nulls().setWhere(start, false, validity, from, count);
        }
    }

    /** These values are lists of one length. */
    record Lists(long dimension, Values items) implements Values {
        @Override
        public void appendTo(VectorBuilder builder, long from, int count) {
            FixedListBuilder lists = FixedListBuilder.of(builder, dimension);
            items.appendTo(
                    lists.items(), Math.multiplyExact(from, dimension), Math.multiplyExact(count, lists.dimension()));
            lists.advance(count);
        }
    }
}
