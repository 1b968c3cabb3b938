package io.flinklance.internal.store.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.testing.Minio;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** Logging is set up once for each class loader, so the store runs in one of its own. */
class S3LogTest {
    @Test
    void noLevelOfLoggingShowsASecretKeyAndClosingLogsNoError(@TempDir Path directory) throws Exception {
        Minio minio = Minio.get();
        Path log = directory.resolve("log");
        Properties before = (Properties) System.getProperties().clone();
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "trace");
        System.setProperty("org.slf4j.simpleLogger.logFile", log.toString());
        try (URLClassLoader loader = S3LeakTest.newLoader()) {
            for (String secret : new String[] {Minio.SECRET, "mistyped-secret"}) {
                FutureTask<Object> job = new FutureTask<>(() -> loader.loadClass(Job.class.getName())
                        .getMethod("run", String.class, Map.class)
                        .invoke(null, minio.newUri(), minio.options("aws_secret_access_key", secret)));
                Thread task = new Thread(job);
                task.setContextClassLoader(loader);
                task.start();
                assertThat(job.get()).isEqualTo(secret.equals(Minio.SECRET));
            }
        } finally {
            System.setProperties(before);
        }

        assertThat(Files.readString(log))
                .contains("software.amazon.awssdk", "Check the credentials")
                .doesNotContain(Minio.SECRET, "mistyped-secret", "] ERROR ");
    }

    public static final class Job {
        public static boolean run(String uri, Map<String, String> options) {
            for (int i = 0; i < 10; i++) {
                try (ObjectStore store = ObjectStores.open(uri, options)) {
                    store.overlap().forEach(List.of("a", "b", "c", "d"), store::head);
                } catch (StorageException refused) {
                    break;
                }
            }
            try (ObjectStore store = ObjectStores.open(uri, options)) {
                return store.putIfAbsent("k", new byte[9]) && store.get("k").length == 9;
            } catch (StorageException e) {
                LoggerFactory.getLogger(Job.class).warn("Logged as a job would", e);
                return false;
            }
        }
    }
}
