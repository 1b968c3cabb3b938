package io.flinklance.cli.internal.script;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.ShutdownHookUtil;
import org.slf4j.LoggerFactory;

/** A folder that goes when it is closed, or when Ctrl-C ends the process first. */
public final class TemporaryFolder implements AutoCloseable {
    private final Path path;
    private final Thread onExit = new Thread(this::delete);

    public TemporaryFolder(String prefix) throws IOException {
        path = Files.createTempDirectory(prefix);
        Runtime.getRuntime().addShutdownHook(onExit);
    }

    public Path path() {
        return path;
    }

    private void delete() {
        FileUtils.deleteDirectoryQuietly(path.toFile());
    }

    @Override
    public void close() {
        delete();
        ShutdownHookUtil.removeShutdownHook(onExit, path.toString(), LoggerFactory.getLogger(TemporaryFolder.class));
    }
}
