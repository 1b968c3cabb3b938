package io.flinklance.internal.file.write.io;

import io.flinklance.internal.store.ObjectWriter;
import java.util.function.Supplier;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** Appends bytes to a data file. Small writes are gathered, so that the store sees few and large ones. */
public final class FileOutput implements AutoCloseable {
    /** Lance refuses page buffers that start elsewhere. */
    private static final int BUFFER_ALIGNMENT = 64;

    private static final byte[] PADDING = new byte[BUFFER_ALIGNMENT];
    private static final int STAGING_BYTES = 256 * 1024;
    private static final int MAX_WRITE_BYTES = 1 << 30;

    private final ObjectWriter writer;
    private final ArrowBuf staging;
    private long position;

    public FileOutput(Supplier<ObjectWriter> target, BufferAllocator allocator) {
        staging = allocator.buffer(STAGING_BYTES);
        try {
            writer = target.get();
        } catch (RuntimeException e) {
            staging.close();
            throw e;
        }
    }

    public long position() {
        return position;
    }

    /** Pads to where a page buffer may start, and returns that position. */
    public long align() {
        write(PADDING, (int) (-position & (BUFFER_ALIGNMENT - 1)));
        return position;
    }

    public void write(ByteBuilder bytes) {
        write(bytes.array(), bytes.size());
    }

    public void write(byte[] bytes, int length) {
        for (int done = 0; done < length; ) {
            int taken = (int) Math.min(length - done, staging.writableBytes());
            staging.writeBytes(bytes, done, taken);
            done += taken;
            if (staging.writableBytes() == 0) {
                drain();
            }
        }
        position += length;
    }

    public void write(ArrowBuf source, long from, long length) {
        if (length < staging.writableBytes()) {
            staging.setBytes(staging.writerIndex(), source, from, length);
            staging.writerIndex(staging.writerIndex() + length);
        } else {
            drain();
            source.checkBytes(from, from + length);
            for (long done = 0; done < length; done += MAX_WRITE_BYTES) {
                writer.write(source.nioBuffer(from + done, (int) Math.min(MAX_WRITE_BYTES, length - done)));
            }
        }
        position += length;
    }

    private void drain() {
        if (staging.writerIndex() > 0) {
            writer.write(staging.nioBuffer(0, (int) staging.writerIndex()));
            staging.clear();
        }
    }

    public long finish() {
        drain();
        return writer.finish();
    }

    @Override
    public void close() {
        try (staging) {
            writer.close();
        }
    }
}
