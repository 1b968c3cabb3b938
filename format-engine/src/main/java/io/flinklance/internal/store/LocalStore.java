package io.flinklance.internal.store;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A directory of the local file system. Only "no such file" counts as absence; any other failure is reported. */
record LocalStore(String uri, boolean fsync) implements ObjectStore {

    static StorageException failure(String verb, String location, IOException cause) {
        String reason = cause instanceof AccessDeniedException ? "permission denied" : cause.toString();
        if (cause instanceof FileSystemException known && known.getReason() != null) {
            reason = known.getReason();
        }
        return new StorageException("Cannot " + verb + " " + location + ": " + reason, cause);
    }

    @Override
    public byte[] get(String key) {
        try (RandomAccessObject object = open(key, 0)) {
            if (object.size() > Integer.MAX_VALUE - 8) {
                throw new UnsupportedFeatureException(describe(key) + " is too large to read whole");
            }
            byte[] data = new byte[(int) object.size()];
            object.read(0, ByteBuffer.wrap(data));
            return data;
        }
    }

    @Override
    public Optional<ObjectInfo> head(String key) {
        return attributes(key)
                .filter(BasicFileAttributes::isRegularFile)
                .map(file ->
                        new ObjectInfo(key, file.size(), file.lastModifiedTime().toInstant()));
    }

    @Override
    public RandomAccessObject open(String key, long knownSizeOrZero) {
        return new LocalObject(path(key), describe(key), knownSizeOrZero);
    }

    @Override
    public void put(String key, byte[] data) {
        try (LocalWriter writer = create(key)) {
            writer.write(ByteBuffer.wrap(data));
            writer.finish();
        }
    }

    @Override
    public boolean putIfAbsent(String key, byte[] data) {
        try (LocalWriter writer = create(key)) {
            writer.write(ByteBuffer.wrap(data));
            return writer.finishIfAbsent();
        }
    }

    @Override
    public LocalWriter create(String key) {
        return new LocalWriter(path(key), describe(key), fsync);
    }

    @Override
    public List<ObjectInfo> list(String dir, @Nullable String startAfterName, int limit) {
        return entries(dir, entry -> true).stream()
                .filter(name -> startAfterName == null || name.compareTo(startAfterName) > 0)
                .flatMap(name -> head(Keys.join(dir, name)).stream())
                .limit(limit)
                .toList();
    }

    @Override
    public void forEach(String dir, Consumer<ObjectInfo> action) {
        visit(dir, entry -> true, name -> head(Keys.join(dir, name)).ifPresent(action));
    }

    @Override
    public List<String> listNames(String dir) {
        // Asking for each entry's type would cost a system call per version of a table.
        return entries(dir, entry -> entry.toString().endsWith(".manifest") || !isDirectory(entry));
    }

    @Override
    public List<String> listDirectories(String dir) {
        return entries(dir, LocalStore::isDirectory);
    }

    @Override
    public OptionalLong directoryStamp(String dir) {
        return attributes(dir).stream()
                .mapToLong(directory -> directory.lastModifiedTime().to(TimeUnit.NANOSECONDS))
                .findFirst();
    }

    @Override
    public void delete(String key) {
        try {
            Files.deleteIfExists(path(key));
        } catch (IOException e) {
            throw failure("delete", describe(key), e);
        }
    }

    @Override
    public void close() {}

    private Path path(String key) {
        return LocalPaths.toPath(describe(Keys.checked(key, this)));
    }

    /** A link counts as a file, so that walking a tree to delete it never leaves the tree. */
    private static boolean isDirectory(Path entry) {
        return Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS);
    }

    private Optional<BasicFileAttributes> attributes(String key) {
        try {
            return Optional.of(Files.readAttributes(path(key), BasicFileAttributes.class));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw failure("read", describe(key), e);
        }
    }

    private List<String> entries(String dir, Predicate<Path> wanted) {
        List<String> names = new ArrayList<>();
        visit(dir, wanted, names::add);
        names.sort(null);
        return names;
    }

    private void visit(String dir, Predicate<Path> wanted, Consumer<String> names) {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(path(dir), wanted::test)) {
            entries.forEach(entry -> names.accept(LocalPaths.name(entry)));
        } catch (NoSuchFileException e) {
            // An absent directory is empty.
        } catch (DirectoryIteratorException e) {
            throw failure("list", describe(dir), new IOException(e));
        } catch (IOException e) {
            throw failure("list", describe(dir), e);
        }
    }
}
