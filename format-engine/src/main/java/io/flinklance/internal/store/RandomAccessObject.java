package io.flinklance.internal.store;

import java.nio.ByteBuffer;

/** An object open for ranged reads. It is thread-safe. */
public interface RandomAccessObject extends AutoCloseable {
    long size();

    /**
     * Fills what remains of {@code target} with the bytes from {@code position} on, and advances its position.
     *
     * @throws io.flinklance.CorruptDataException if the object ends first
     */
    void read(long position, ByteBuffer target);

    @Override
    void close();
}
