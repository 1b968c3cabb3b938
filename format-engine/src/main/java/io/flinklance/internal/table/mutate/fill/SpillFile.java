package io.flinklance.internal.table.mutate.fill;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.flinklance.CorruptDataException;
import io.flinklance.StorageException;
import io.flinklance.internal.store.RandomAccessObject;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.UUID;

/**
 * Room for any number of objects in one temporary file, which goes with its process even if that is killed. One thread
 * allocates and frees, and any may read and write.
 */
final class SpillFile implements AutoCloseable {
    private static final int BLOCK_BYTES = 1 << 20;

    /** The JDK moves heap buffers through a direct buffer of the same size, which each thread keeps. */
    private static final int TRANSFER_BYTES = 64 << 10;

    private final Path directory;
    private final FileChannel channel;
    private final BitSet used = new BitSet();

    SpillFile(Path directory) {
        this.directory = directory;
        try {
            Path path = Files.createDirectories(directory).resolve("lance-staged-" + UUID.randomUUID());
            this.channel = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** An interrupt of any thread that uses the file closes it. */
    boolean isOpen() {
        return channel.isOpen();
    }

    /** @param location names the object in errors */
    SpilledObject allocate(String location, long size) {
        int[] blocks = new int[Math.toIntExact((size + BLOCK_BYTES - 1) / BLOCK_BYTES)];
        for (int i = 0; i < blocks.length; i++) {
            blocks[i] = used.nextClearBit(i == 0 ? 0 : blocks[i - 1]);
            used.set(blocks[i]);
        }
        return new SpilledObject(location, size, blocks);
    }

    private StorageException failure(IOException cause) {
        return new StorageException(
                "Cannot keep a copy of staged values in " + directory + ": " + cause
                        + ". Free some space or use another temporary directory.",
                cause);
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** It lasts until it is freed, however often its readers close it. */
    final class SpilledObject implements RandomAccessObject {
        private final String location;
        private final long size;
        private final int[] blocks;

        private SpilledObject(String location, long size, int[] blocks) {
            this.location = location;
            this.size = size;
            this.blocks = blocks;
        }

        @Override
        public long size() {
            return size;
        }

        @Override
        public void read(long position, ByteBuffer target) {
            transfer(position, target, false);
        }

        void write(long position, ByteBuffer source) {
            transfer(position, source, true);
        }

        private void transfer(long position, ByteBuffer buffer, boolean writing) {
            if (position < 0 || position > size - buffer.remaining()) {
                throw new CorruptDataException(location + " ends before the bytes that are needed of it");
            }
            try {
                for (long at = position; buffer.hasRemaining(); ) {
                    int inBlock = (int) (at % BLOCK_BYTES);
                    int most = Math.min(BLOCK_BYTES - inBlock, buffer.isDirect() ? BLOCK_BYTES : TRANSFER_BYTES);
                    ByteBuffer piece = buffer.slice(buffer.position(), Math.min(most, buffer.remaining()));
                    long inFile = (long) blocks[(int) (at / BLOCK_BYTES)] * BLOCK_BYTES + inBlock;
                    int count = writing ? channel.write(piece, inFile) : channel.read(piece, inFile);
                    if (count < 0) {
                        throw new EOFException("the file was cut short");
                    }
                    buffer.position(buffer.position() + count);
                    at += count;
                }
            } catch (IOException e) {
                throw failure(e);
            }
        }

        void free() {
            Arrays.stream(blocks).forEach(used::clear);
        }

        @Override
        public void close() {}
    }
}
