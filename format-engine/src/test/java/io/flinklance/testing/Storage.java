package io.flinklance.testing;

import java.nio.file.Path;
import java.util.Map;

/** Where a test keeps its table, for running one suite on each store. */
public enum Storage {
    LOCAL,
    S3,
    AZURE;

    public ObjectServer server() {
        return switch (this) {
            case LOCAL -> throw new IllegalStateException("A local disk has no server");
            case S3 -> Minio.get();
            case AZURE -> Azurite.get();
        };
    }

    /** A place that nothing has used. Only {@link #LOCAL} uses the directory. */
    public String newUri(Path directory) {
        return this == LOCAL ? directory.toString() : server().newUri();
    }

    /** What this project and stock Lance need to reach such a place. */
    public Map<String, String> options() {
        return this == LOCAL ? Map.of() : server().options();
    }

    /** An empty store whose {@code uri()} needs no options. Only {@link #LOCAL} uses the directory. */
    public FailingStore newStore(Path directory) {
        return this == LOCAL ? FailingStore.over(directory) : FailingStore.over(server().newStore());
    }
}
