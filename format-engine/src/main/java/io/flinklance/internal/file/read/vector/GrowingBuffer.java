package io.flinklance.internal.file.read.vector;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Slice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.arrow.memory.ArrowBuf;

/** Arrow memory that is written through a bounds-checked view and grows when it must. */
final class GrowingBuffer {
    private static final ByteBuffer NO_VIEW = ByteBuffer.allocateDirect(0);

    /** A guess is not checked against the data, so it may reserve only this much. */
    private static final long LARGEST_GUESS = 64 << 20;

    private final BatchMemory batch;
    private ArrowBuf memory;
    private ByteBuffer view = NO_VIEW;
    private long guess;

    GrowingBuffer(BatchMemory batch) {
        this.batch = batch;
        this.memory = batch.allocator().getEmpty();
    }

    void expect(long bytes) {
        guess = Math.min(bytes, LARGEST_GUESS);
    }

    /** Returns a little-endian view with room for at least this many bytes in all. */
    ByteBuffer reserve(long bytes) {
        if (bytes > view.capacity()) {
            grow(bytes);
        }
        return view;
    }

    private void grow(long bytes) {
        if (bytes > Integer.MAX_VALUE) {
            throw new UnsupportedFeatureException("One batch of it exceeds 2 GiB. Read fewer rows at a time.");
        }
        long size = Math.min(Integer.MAX_VALUE, Math.max(Math.max(bytes, guess), 2L * view.capacity()));
        ArrowBuf larger = batch.grow(view.capacity(), bytes, size);
        larger.setBytes(0, memory, 0, view.capacity());
        memory.close();
        memory = larger;
        view = larger.nioBuffer(0, (int) Math.min(Integer.MAX_VALUE, larger.capacity()))
                .order(ByteOrder.LITTLE_ENDIAN);
    }

    void put(long position, ByteSource source, long from, long length) {
        source.checkRange(from, length);
        ByteBuffer target = reserve(position + length);
        if (source instanceof Slice slice) {
            target.put((int) position, slice.array(), slice.offset() + (int) from, (int) length);
        } else {
            source.copyTo(from, target.slice((int) position, (int) length));
        }
    }

    void zero(long from, long length) {
        reserve(from + length);
        memory.setZero(from, length);
    }

    ArrowBuf memory() {
        return memory;
    }

    void release() {
        memory.close();
        memory = batch.allocator().getEmpty();
        view = NO_VIEW;
    }
}
