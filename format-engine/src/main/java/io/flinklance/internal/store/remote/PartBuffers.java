package io.flinklance.internal.store.remote;

import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import org.jspecify.annotations.Nullable;

/** Keeps the arrays of a few parts that have been sent, for the next ones of any writer. Nobody waits for one. */
final class PartBuffers {
    private static final long MAX_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

    private final Queue<byte[]> spare =
            new ArrayBlockingQueue<>((int) Math.max(1, MAX_BYTES / RemoteWriter.PART_BYTES));

    /** Returns an array of {@link RemoteWriter#PART_BYTES} that holds old bytes, if one is spare. */
    byte @Nullable [] poll() {
        return spare.poll();
    }

    /** The caller must not touch the array again. */
    void recycle(byte[] buffer) {
        if (buffer.length == RemoteWriter.PART_BYTES) {
            spare.offer(buffer);
        }
    }
}
