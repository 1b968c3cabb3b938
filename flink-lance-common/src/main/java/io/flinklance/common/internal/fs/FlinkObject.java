package io.flinklance.common.internal.fs;

import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.RandomAccessObject;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;

/** Reads ranges of one seekable stream, one at a time. */
record FlinkObject(FSDataInputStream stream, Path path, long size) implements RandomAccessObject {
    static final int COPY_BYTES = 256 << 10;

    /** Flink's Hadoop streams seek this far by skipping, in a loop that never ends if the file does. */
    private static final int SKIPPED_BYTES = 1 << 20;

    @Override
    public synchronized void read(long position, ByteBuffer target) {
        int length = target.remaining();
        if (position < 0 || position > size - length || !FileCalls.call("read", path, () -> fill(position, target))) {
            throw Keys.truncated(path.toString(), position, length);
        }
    }

    @Override
    public void close() {
        FileCalls.run("close", path, stream::close);
    }

    private boolean fill(long position, ByteBuffer target) throws IOException {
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
