package io.flinklance.internal.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a temporary file beside the target and gives it the target's name once it is complete. */
final class LocalWriter implements ObjectWriter {
    private static final Logger LOG = LoggerFactory.getLogger(LocalWriter.class);

    private final Path target;
    private final Path directory;
    private final Path temporary;
    private final String location;
    private final boolean fsync;
    private final FileChannel channel;
    private long size;

    LocalWriter(Path target, String location, boolean fsync) {
        this.target = target;
        this.directory = requireNonNull(target.getParent());
        this.temporary = directory.resolve(Keys.TEMPORARY_PREFIX + UUID.randomUUID());
        this.location = location;
        this.fsync = fsync;
        try {
            createDirectory(directory);
            channel = FileChannel.open(temporary, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        } catch (IOException e) {
            throw LocalStore.failure("write", location, e);
        }
    }

    @Override
    public void write(ByteBuffer data) {
        int step = data.isDirect() ? Integer.MAX_VALUE : LocalObject.HEAP_TRANSFER_BYTES;
        try {
            while (data.hasRemaining()) {
                int count = channel.write(data.slice(data.position(), Math.min(step, data.remaining())));
                data.position(data.position() + count);
                size += count;
            }
        } catch (IOException e) {
            throw LocalStore.failure("write", location, e);
        }
    }

    @Override
    public long finish() {
        try {
            seal();
            Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
            sync(directory);
            return size;
        } catch (IOException e) {
            throw LocalStore.failure("write", location, e);
        }
    }

    /** Finishes unless the target exists. A rename would replace it; a hard link refuses to. */
    boolean finishIfAbsent() {
        try {
            seal();
            Files.createLink(target, temporary);
            sync(directory);
            return true;
        } catch (FileAlreadyExistsException e) {
            return false;
        } catch (IOException e) {
            throw LocalStore.failure("create (by a hard link)", location, e);
        }
    }

    @Override
    public void close() {
        try {
            channel.close();
            Files.deleteIfExists(temporary);
        } catch (IOException e) {
            LOG.warn("Could not remove {}; expiry will", temporary, e);
        }
    }

    private void seal() throws IOException {
        if (fsync) {
            channel.force(true);
        }
        channel.close();
    }

    private void createDirectory(Path path) throws IOException {
        Path parent = path.getParent();
        if (parent != null && !Files.isDirectory(path)) {
            createDirectory(parent);
            Files.createDirectories(path);
            sync(parent);
        }
    }

    private void sync(Path changedDirectory) throws IOException {
        if (fsync) {
            try (FileChannel entries = FileChannel.open(changedDirectory)) {
                entries.force(true);
            }
        }
    }
}
