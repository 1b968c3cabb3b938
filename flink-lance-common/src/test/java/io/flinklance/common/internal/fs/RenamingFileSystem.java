package io.flinklance.common.internal.fs;

import java.io.IOException;
import java.net.URI;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

/** Local files under the scheme {@code renaming:}, a file system that we know nothing of and whose rename onto a file fails. */
public final class RenamingFileSystem extends LocalFileSystem {
    @Override
    public synchronized boolean rename(Path from, Path to) throws IOException {
        return !exists(to) && super.rename(from, to);
    }

    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "renaming";
        }

        @Override
        public FileSystem create(URI uri) {
            return new RenamingFileSystem();
        }
    }
}
