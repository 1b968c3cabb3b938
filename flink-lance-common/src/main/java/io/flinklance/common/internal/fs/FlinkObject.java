package io.flinklance.common.internal.fs;

import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.RandomAccessObject;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/** Reads ranges of a file. A stream has one position, so each read that is under way has a stream of its own. */
final class FlinkObject implements RandomAccessObject {
    static final int COPY_BYTES = 256 << 10;

    /** Flink's Hadoop streams seek this far by skipping, in a loop that never ends if the file does. */
    private static final int SKIPPED_BYTES = 1 << 20;

    private static final int MAX_IDLE_STREAMS = 4;

    private final SupplierWithException<FSDataInputStream, IOException> opener;
    private final Path path;
    private final long size;
    private final Deque<FSDataInputStream> idle = new ArrayDeque<>();
    private boolean closed;

    FlinkObject(SupplierWithException<FSDataInputStream, IOException> opener, Path path, long size) {
        this.opener = opener;
        this.path = path;
        this.size = size;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public void read(long position, ByteBuffer target) {
        int length = target.remaining();
        if (position < 0 || position > size - length || !FileCalls.call("read", path, () -> fill(position, target))) {
            throw Keys.truncated(path.toString(), position, length);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        IOUtils.closeAllQuietly(idle);
        idle.clear();
    }

    private boolean fill(long position, ByteBuffer target) throws IOException {
        FSDataInputStream stream = takeIdle();
        if (stream == null) {
            stream = opener.get();
        }
        boolean filled = false;
        try {
            filled = fill(stream, position, target);
            return filled;
        } finally {
            if (!filled || !keepIdle(stream)) {
                IOUtils.closeQuietly(stream);
            }
        }
    }

    private synchronized @Nullable FSDataInputStream takeIdle() {
        return idle.pollLast();
    }

    private synchronized boolean keepIdle(FSDataInputStream stream) {
        return !closed && idle.size() < MAX_IDLE_STREAMS && idle.add(stream);
    }

    private static boolean fill(FSDataInputStream stream, long position, ByteBuffer target) throws IOException {
        byte[] chunk = new byte[Math.min(COPY_BYTES, target.remaining())];
        try {
            long distance = position - stream.getPos();
            if (distance > 0 && distance <= SKIPPED_BYTES) {
                stream.skipNBytes(distance);
            } else {
                stream.seek(position);
            }
            while (target.hasRemaining()) {
                int count = stream.read(chunk, 0, Math.min(chunk.length, target.remaining()));
                // A stream may give nothing only at its end.
                if (count <= 0) {
                    return false;
                }
                target.put(chunk, 0, count);
            }
            return true;
        } catch (EOFException pastTheEnd) {
            return false;
        }
    }
}
