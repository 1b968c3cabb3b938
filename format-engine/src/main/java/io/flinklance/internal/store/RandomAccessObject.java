package io.flinklance.internal.store;

import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** An object open for ranged reads. It is thread-safe. */
public interface RandomAccessObject extends AutoCloseable {
    long size();

    /**
     * Fills what remains of {@code target} with the bytes from {@code position} on, and advances its position.
     *
     * @throws io.flinklance.CorruptDataException if the object ends first
     */
    void read(long position, ByteBuffer target);

    /** Starts a {@link #read}. The buffer must be left alone, and not freed, until the future is done. */
    default CompletableFuture<Void> readAsync(long position, ByteBuffer target) {
        return CompletableFuture.runAsync(() -> read(position, target), Runnable::run);
    }

    @Override
    void close();
}
