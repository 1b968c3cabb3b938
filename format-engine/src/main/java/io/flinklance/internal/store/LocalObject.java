package io.flinklance.internal.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a file by position. An interrupt closes a channel for all its threads, so the others open it again. */
final class LocalObject implements RandomAccessObject {
    /** The JDK moves heap buffers through a direct buffer of the same size, which each thread keeps for good. */
    static final int HEAP_TRANSFER_BYTES = 256 * 1024;

    private final Path path;
    private final String location;
    private final long size;
    private FileChannel channel;
    private boolean closed;

    LocalObject(Path path, String location, long knownSizeOrZero) {
        this.path = path;
        this.location = location;
        try {
            channel = FileChannel.open(path);
            size = knownSizeOrZero > 0 ? knownSizeOrZero : channel.size();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public void read(long position, ByteBuffer target) {
        int length = target.remaining();
        int step = target.isDirect() ? length : HEAP_TRANSFER_BYTES;
        for (int done = 0; done < length; ) {
            int count = position < 0
                    ? -1
                    : readSome(position + done, target, target.position() + done, Math.min(step, length - done));
            if (count < 0) {
                throw Keys.truncated(location, position, length);
            }
            done += count;
        }
        target.position(target.limit());
    }

    @Override
    public synchronized void close() {
        closed = true;
        try {
            channel.close();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private int readSome(long position, ByteBuffer target, int offset, int length) {
        while (true) {
            try {
                return channel().read(target.slice(offset, length), position);
            } catch (ClosedChannelException e) {
                if (Thread.currentThread().isInterrupted()) {
                    throw failure(e);
                }
            } catch (IOException e) {
                throw failure(e);
            }
        }
    }

    private synchronized FileChannel channel() throws IOException {
        if (closed) {
            throw new IOException("it was closed");
        }
        if (!channel.isOpen()) {
            channel = FileChannel.open(path);
        }
        return channel;
    }

    private RuntimeException failure(IOException cause) {
        return cause instanceof NoSuchFileException
                ? new ObjectNotFoundException(location, cause)
                : LocalStore.failure("read", location, cause);
    }
}
