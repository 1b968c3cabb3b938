package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Slice;
import java.nio.ByteBuffer;
import org.apache.arrow.vector.FieldVector;

/** Collects values of one width in whole bytes. */
public final class FixedWidthBuilder extends VectorBuilder {
    private final int width;
    private final GrowingBuffer data;

    FixedWidthBuilder(int width, BatchMemory memory) {
        super(memory);
        this.width = width;
        this.data = new GrowingBuffer(memory);
    }

    /** Casts a builder to one for values of this many bits, or reports a damaged file. */
    public static FixedWidthBuilder of(VectorBuilder builder, long bits) {
        FixedWidthBuilder fixed = builder.as(FixedWidthBuilder.class);
        if (bits != fixed.width * 8L) {
            throw Damage.of("its values have " + bits + " bits, but its type has " + fixed.width * 8L);
        }
        return fixed;
    }

    public int width() {
        return width;
    }

    public void append(ByteSource source, long firstValue, int count) {
        data.put(used(), source, Math.multiplyExact(firstValue, width), (long) count * width);
        advance(count);
    }

    /** Appends {@code perRow} values from each of the rows that start {@code stride} bytes apart. */
    public void appendStrided(Slice rows, int stride, int rowCount, int perRow) {
        int length = Math.multiplyExact(perRow, width);
        rows.checkRange((rowCount - 1L) * stride, length);
        ByteBuffer view = data.reserve(used() + (long) rowCount * length);
        int target = (int) used();
        for (int row = 0; row < rowCount; row++) {
            view.put(target + row * length, rows.array(), rows.offset() + row * stride, length);
        }
        advance(Math.multiplyExact(rowCount, perRow));
    }

    /** Returns an appended value of one, four or eight bytes. */
    public long numberAt(int index) {
        ByteBuffer view = data.reserve(0);
        return switch (width) {
            case 1 -> view.get(index);
            case Integer.BYTES -> view.getInt(index * width);
            default -> view.getLong(index * width);
        };
    }

    @Override
    public void appendBlanks(int count) {
        data.zero(used(), (long) count * width);
        advance(count);
    }

    @Override
    public void expect(long count) {
        data.expect(count * width);
    }

    private long used() {
        return (long) count() * width;
    }

    @Override
    void fill(FieldVector vector) {
        loadBuffers(vector, data.memory());
    }

    @Override
    public void clear() {
        super.clear();
        data.release();
    }
}
