package io.flinklance.common.internal.fs;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a temporary file beside the target and renames it once it is complete. */
final class FlinkWriter implements ObjectWriter {
    private static final Logger LOG = LoggerFactory.getLogger(FlinkWriter.class);

    private final FileSystem files;
    private final Path target;
    private final Path temporary;
    private final FSDataOutputStream stream;
    private long size;
    private boolean renamed;

    FlinkWriter(FileSystem files, Path target) {
        this.files = files;
        this.target = target;
        this.temporary = new Path(target.getParent(), Keys.TEMPORARY_PREFIX + UUID.randomUUID());
        this.stream = FileCalls.call("write", target, () -> files.create(temporary, FileSystem.WriteMode.NO_OVERWRITE));
    }

    @Override
    public void write(ByteBuffer data) {
        byte[] chunk = new byte[Math.min(FlinkObject.COPY_BYTES, data.remaining())];
        while (data.hasRemaining()) {
            int count = Math.min(chunk.length, data.remaining());
            data.get(chunk, 0, count);
            FileCalls.run("write", target, () -> stream.write(chunk, 0, count));
            size += count;
        }
    }

    @Override
    public long finish() {
        if (!finishIfAbsent()) {
            throw new StorageException("Cannot write " + target + ": it exists");
        }
        return size;
    }

    boolean finishIfAbsent() {
        FileCalls.run("write", target, () -> {
            stream.sync();
            stream.close();
            // A client that repeats a rename after a lost reply is told that it failed, but its file has moved.
            renamed = files.rename(temporary, target) || !files.exists(temporary);
            if (!files.exists(target)) {
                throw new IOException("the file system refused to rename " + temporary);
            }
        });
        return renamed;
    }

    @Override
    public void close() {
        if (renamed) {
            return;
        }
        // A stream that ran out of space fails again when it is closed, and its file must go all the same.
        IOUtils.closeQuietly(stream);
        try {
            files.delete(temporary, false);
        } catch (IOException e) {
            LOG.warn("Could not remove {}; expiry will", temporary, e);
        }
    }
}
