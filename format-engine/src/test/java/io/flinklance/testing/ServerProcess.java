package io.flinklance.testing;

import io.flinklance.StorageException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A server that lives as long as this JVM, in a temporary directory of its own. */
final class ServerProcess {
    /** Ends the server and removes its directory when its input closes, which happens however this JVM ends. */
    private static final String WATCHDOG = "\"$@\" & read -r line; kill -9 $!; wait; rm -rf \"$0\"";

    final int port;
    final Path home;
    private final String name;
    private @Nullable Process watchdog;

    ServerProcess(String name) throws IOException {
        this.name = name;
        home = Files.createTempDirectory(name);
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = socket.getLocalPort();
        }
    }

    /** Returns once the request has gone through. */
    void start(List<String> command, Map<String, String> environment, Runnable firstRequest) throws IOException {
        List<String> watched = new ArrayList<>(List.of("sh", "-c", WATCHDOG, home.toString()));
        watched.addAll(command);
        Path log = home.resolve("log");
        ProcessBuilder builder = new ProcessBuilder(watched)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        watchdog = builder.start();
        Instant deadline = Instant.now().plusSeconds(120);
        while (true) {
            try {
                firstRequest.run();
                return;
            } catch (StorageException | UncheckedIOException e) {
                String output = Files.readString(log);
                if (Instant.now().isAfter(deadline) || output.matches("(?s).*(FATAL|not found|Cannot find module).*")) {
                    watchdog.getOutputStream().close();
                    throw new AssertionError(name + " did not start: " + output, e);
                }
                LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
            }
        }
    }
}
