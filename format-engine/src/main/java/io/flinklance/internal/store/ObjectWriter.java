package io.flinklance.internal.store;

import java.nio.ByteBuffer;

/** An object being written, by one thread at a time. */
public interface ObjectWriter extends AutoCloseable {
    /** Consumes what remains of the buffer and keeps no reference to it. */
    void write(ByteBuffer data);

    /** Makes the object durable and visible, and returns its size. */
    long finish();

    /** Discards the object unless it was finished. */
    @Override
    void close();
}
