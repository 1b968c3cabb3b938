package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Slice;
import java.nio.charset.StandardCharsets;
import org.apache.arrow.vector.FieldVector;

/** Collects strings and binaries. */
public class VariableWidthBuilder extends VectorBuilder {
    /** Without headroom, every other batch would outgrow the guessed size and be copied. */
    private static final double HEADROOM = 1.06;

    private final Offsets offsets;
    private final GrowingBuffer data;
    private int used;
    private double lastAverageLength;

    VariableWidthBuilder(boolean large, BatchMemory memory) {
        super(memory);
        this.offsets = new Offsets(large, memory);
        this.data = new GrowingBuffer(memory);
    }

    /** Appends values that lie back to back in the source. The starts, with the end after them, must not fall. */
    public void append(ByteSource source, long base, int[] starts, int from, int count) {
        appendStarts(starts, from, count);
        appendBytes(source, base + starts[from], starts[from + count] - starts[from]);
    }

    /** Appends values whose bytes must follow through {@link #appendBytes}. */
    public void appendStarts(int[] starts, int from, int count) {
        offsets.setAll(count(), starts, from, count, used - starts[from]);
        advance(count);
    }

    public void appendBytes(ByteSource source, long from, int length) {
        data.put(used, source, from, length);
        used += length;
    }

    public void append(Slice value) {
        data.reserve((long) used + value.length()).put(used, value.array(), value.offset(), value.length());
        offsets.set(count(), used);
        used += value.length();
        advance(1);
    }

    String textAt(int index) {
        int start = offsets.get(index);
        int end = index + 1 == count() ? used : offsets.get(index + 1);
        return StandardCharsets.UTF_8
                .decode(data.reserve(0).slice(start, end - start))
                .toString();
    }

    @Override
    public void appendBlanks(int count) {
        offsets.fill(count(), count, used);
        advance(count);
    }

    @Override
    public void expect(long count) {
        offsets.expect(count);
        data.expect((long) (count * lastAverageLength * HEADROOM));
    }

    @Override
    void fill(FieldVector vector) {
        lastAverageLength = (double) used / Math.max(1, count());
        loadBuffers(vector, offsets.finish(count(), used), data.memory());
    }

    @Override
    public void clear() {
        super.clear();
        offsets.release();
        data.release();
        used = 0;
    }
}
