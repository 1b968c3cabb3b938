package io.flinklance.common.internal.fs;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.RandomAccessObject;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.jspecify.annotations.Nullable;

/** A directory of a Flink file system. It is writable only where a rename is atomic and never replaces a file. */
final class FlinkStore implements ObjectStore {
    /** These check the target and then copy, which passes the proof with one writer and loses commits with two. */
    private static final Set<String> RENAME_BY_COPY =
            Set.of("gs", "oss", "s3n", "s3p", "wasb", "wasbs", "cos", "cosn", "obs", "swift");

    /** Some file systems fail a listing if an entry is removed during it. */
    private static final int MAX_LISTINGS = 10;

    private final FileSystem files;
    private final Path root;
    private final boolean atomicRename;
    private final Overlap overlap = Overlap.shared();
    private boolean renameProven;

    FlinkStore(FileSystem files, Path root, boolean atomicRename) {
        this.files = files;
        this.root = root;
        this.atomicRename = atomicRename;
    }

    static ObjectStore open(String uri, String scheme, boolean atomicRename) {
        Path root = new Path(uri);
        try {
            return new FlinkStore(root.getFileSystem(), root, atomicRename);
        } catch (UnsupportedFileSystemSchemeException e) {
            throw new UnsupportedFeatureException(
                    "Flink has no file system for '" + scheme
                            + ":' paths. Install its plugin, or use a local path, s3: or az:.",
                    e);
        } catch (IOException e) {
            throw new StorageException("Cannot open the file system of " + uri + ": " + e, e);
        }
    }

    @Override
    public String uri() {
        return root.toString();
    }

    @Override
    public byte[] get(String key) {
        Path path = path(key);
        return FileCalls.call("read", path, () -> {
            try (InputStream in = files.open(path)) {
                return in.readAllBytes();
            }
        });
    }

    @Override
    public Optional<ObjectInfo> head(String key) {
        return status(key).filter(status -> !status.isDir()).map(status -> info(key, status));
    }

    @Override
    public RandomAccessObject open(String key, long knownSizeOrZero) {
        Path path = path(key);
        long size = sizeOf(key, knownSizeOrZero);
        return new FlinkObject(() -> files.open(path), path, size);
    }

    /**
     * Flink has no rename that replaces, so an existing file is rewritten in place. A reader may then find it short,
     * which is an error, but never finds it absent, which would pass unnoticed.
     */
    @Override
    public void put(String key, byte[] data) {
        if (!putIfAbsent(key, data)) {
            Path path = path(key);
            FileCalls.run("write", path, () -> {
                try (OutputStream out = files.create(path, FileSystem.WriteMode.OVERWRITE)) {
                    out.write(data);
                }
            });
        }
    }

    @Override
    public boolean putIfAbsent(String key, byte[] data) {
        requireWritable();
        return putOnce(key, data);
    }

    @Override
    public ObjectWriter create(String key) {
        requireWritable();
        return new FlinkWriter(files, path(key));
    }

    @Override
    public List<ObjectInfo> list(String dir, @Nullable String startAfterName, int limit) {
        return children(dir)
                .filter(status -> !status.isDir())
                .map(status -> info(Keys.join(dir, status.getPath().getName()), status))
                .filter(info -> startAfterName == null || info.name().compareTo(startAfterName) > 0)
                .limit(limit)
                .toList();
    }

    @Override
    public List<String> listDirectories(String dir) {
        return children(dir)
                .filter(FileStatus::isDir)
                .map(status -> status.getPath().getName())
                .toList();
    }

    @Override
    public Overlap overlap() {
        return overlap;
    }

    @Override
    public void delete(String key) {
        // Deleting skips the probe of the rename, which writes a file and so would fail on a full disk.
        requireAtomicRename();
        remove(key);
    }

    @Override
    public void close() {
        overlap.close();
    }

    private boolean putOnce(String key, byte[] data) {
        try (FlinkWriter writer = new FlinkWriter(files, path(key))) {
            writer.write(ByteBuffer.wrap(data));
            return writer.finishIfAbsent();
        }
    }

    private void remove(String key) {
        Path path = path(key);
        if (!FileCalls.call("delete", path, () -> files.delete(path, false) || !files.exists(path))) {
            throw new StorageException("Cannot delete " + path + ": the file system refused");
        }
    }

    private void requireAtomicRename() {
        if (RENAME_BY_COPY.contains(String.valueOf(root.toUri().getScheme()).toLowerCase(Locale.ROOT))) {
            throw new UnsupportedFeatureException(
                    "Cannot write to " + uri() + ", whatever storage.atomic_rename says: a"
                            + " rename there is a copy, so two commits could overwrite each other. Write to s3:, az:, hdfs: or a local disk.");
        }
        if (!atomicRename) {
            throw new UnsupportedFeatureException("Cannot write to " + uri() + ": a commit needs an atomic rename that"
                    + " never replaces a file. If this file system has one, set storage.atomic_rename to true.");
        }
    }

    private synchronized void requireWritable() {
        requireAtomicRename();
        if (!renameProven) {
            String probe = Keys.TEMPORARY_PREFIX + UUID.randomUUID();
            renameProven = putOnce(probe, new byte[1]) && !putOnce(probe, new byte[1]);
            remove(probe);
        }
        if (!renameProven) {
            throw new UnsupportedFeatureException("Cannot write to " + uri() + ": its rename replaces files, so two"
                    + " commits could overwrite each other. Write to HDFS, S3, Azure or a local disk.");
        }
    }

    private Optional<FileStatus> status(String key) {
        Path path = path(key);
        try {
            return Optional.of(FileCalls.call("read", path, () -> files.getFileStatus(path)));
        } catch (ObjectNotFoundException absent) {
            return Optional.empty();
        }
    }

    private Stream<FileStatus> children(String dir) {
        Path path = path(dir);
        for (int tries = 1; status(dir).isPresent(); tries++) {
            try {
                return FileCalls.call("list", path, () -> Optional.ofNullable(files.listStatus(path)))
                        .map(Stream::of)
                        .orElseThrow(() -> new StorageException("Cannot list " + path + ", although it exists"))
                        .sorted(Comparator.comparing(status -> status.getPath().getName()));
            } catch (ObjectNotFoundException removedMeanwhile) {
                if (tries == MAX_LISTINGS) {
                    throw new StorageException(
                            "Cannot list " + path + ": its entries keep vanishing", removedMeanwhile);
                }
            }
        }
        return Stream.empty();
    }

    private Path path(String key) {
        return new Path(describe(Keys.checked(key, this)));
    }

    private static ObjectInfo info(String key, FileStatus status) {
        return new ObjectInfo(key, status.getLen(), Instant.ofEpochMilli(status.getModificationTime()));
    }
}
