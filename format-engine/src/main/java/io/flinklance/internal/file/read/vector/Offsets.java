package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.Scratch;
import java.nio.ByteBuffer;
import org.apache.arrow.memory.ArrowBuf;

/** Collects the offsets of strings or lists, 32 or 64 bits wide. */
final class Offsets {
    private final int width;
    private final GrowingBuffer buffer;
    private final Scratch scratch = new Scratch();

    Offsets(boolean large, BatchMemory memory) {
        this.width = large ? Long.BYTES : Integer.BYTES;
        this.buffer = new GrowingBuffer(memory);
    }

    void expect(long values) {
        buffer.expect((values + 1) * width);
    }

    void set(int index, int offset) {
        put(buffer.reserve((index + 2L) * width), index, offset);
    }

    private void put(ByteBuffer view, int index, int offset) {
        if (width == Long.BYTES) {
            view.putLong(index * Long.BYTES, offset);
        } else {
            view.putInt(index * Integer.BYTES, offset);
        }
    }

    /** Sets {@code count} offsets to those of the source plus the shift. */
    void setAll(int index, int[] source, int from, int count, int shift) {
        ByteBuffer view = buffer.reserve((index + count + 1L) * width);
        if (width == Long.BYTES) {
            for (int i = 0; i < count; i++) {
                view.putLong((index + i) * Long.BYTES, (long) source[from + i] + shift);
            }
        } else {
            int[] shifted = scratch.ints(count);
            for (int i = 0; i < count; i++) {
                shifted[i] = source[from + i] + shift;
            }
            view.asIntBuffer().put(index, shifted, 0, count);
        }
    }

    int get(int index) {
        return buffer.reserve(0).getInt(index * width);
    }

    void fill(int index, int count, int offset) {
        for (int i = 0; i < count; i++) {
            set(index + i, offset);
        }
    }

    ArrowBuf finish(int count, int end) {
        put(buffer.reserve((count + 1L) * width), count, end);
        return buffer.memory();
    }

    void release() {
        buffer.release();
    }
}
