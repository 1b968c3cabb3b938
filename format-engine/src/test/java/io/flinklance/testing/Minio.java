package io.flinklance.testing;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** MinIO, which stands in for S3. */
public final class Minio implements ObjectServer {
    public static final String SECRET = "secret-of-the-test-server";
    public static final String USER = "test-user";
    public static final String BUCKET = "tables";

    private static @Nullable Minio running;

    private final ServerProcess process = new ServerProcess("minio");

    private Minio(String binary) throws IOException {
        // MinIO takes each directory of its drive for a bucket.
        Files.createDirectories(process.home.resolve("data").resolve(BUCKET));
        try (ObjectStore store = ObjectStores.open(newUri(), options("client_max_retries", "0"))) {
            process.start(
                    List.of(binary, "server", "--quiet", "--certs-dir", "certs", "--address", address(), "data"),
                    Map.of(
                            "MINIO_ROOT_USER", USER,
                            "MINIO_ROOT_PASSWORD", SECRET,
                            "MINIO_UPDATE", "off",
                            "MINIO_BROWSER", "off",
                            "MINIO_CALLHOME_ENABLE", "off"),
                    () -> store.list(""));
        }
    }

    public static synchronized Minio get() {
        String binary = Prerequisites.require("MINIO_BINARY", "run eval \"$(.ci/install-minio)\" to test on S3");
        if (running == null) {
            try {
                running = new Minio(binary);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return running;
    }

    @Override
    public String newUri() {
        return "s3://" + BUCKET + "/" + UUID.randomUUID();
    }

    @Override
    public Map<String, String> options() {
        return Map.of(
                "aws_endpoint",
                "http://" + address(),
                "aws_region",
                "us-east-1",
                "aws_access_key_id",
                USER,
                "aws_secret_access_key",
                SECRET,
                "allow_http",
                "true");
    }

    @Override
    public String secret() {
        return SECRET;
    }

    public int port() {
        return process.port;
    }

    private String address() {
        return "127.0.0.1:" + process.port;
    }
}
