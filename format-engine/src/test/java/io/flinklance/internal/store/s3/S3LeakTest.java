package io.flinklance.internal.store.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Minio;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** A session cluster loads the connector once for each job, so whatever outlives a closed store fills Metaspace. */
class S3LeakTest {
    @Test
    void aClosedStoreLetsItsClassLoaderGo() throws Exception {
        WeakReference<ClassLoader> loader = runJobInItsOwnLoader();
        for (int i = 0; i < 50 && !loader.refersTo(null); i++) {
            System.gc();
            Thread.sleep(100);
        }
        assertThat(loader.get()).isNull();
    }

    /** Flink's JobManager closes a finished job's loader while its sources are still closing. */
    @Test
    @FullSuite
    void aStoreThatClosesAfterItsClassLoaderLeavesNoThread() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (MockS3 server = new MockS3()) {
            AutoCloseable store;
            try (URLClassLoader loader = newLoader()) {
                store = (AutoCloseable) loader.loadClass(Job.class.getName())
                        .getMethod("openAndUse", Map.class)
                        .invoke(null, server.options());
            }
            List<Thread> started = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("flink-lance-s3") && !before.contains(thread))
                    .toList();

            store.close();

            assertThat(started).isNotEmpty().noneMatch(Thread::isAlive);
        }
    }

    /** Loads everything anew but the JDK. */
    static URLClassLoader newLoader() throws MalformedURLException {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        return new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    }

    private static WeakReference<ClassLoader> runJobInItsOwnLoader() throws Exception {
        Minio minio = Minio.get();
        try (URLClassLoader loader = newLoader()) {
            FutureTask<Object> job = new FutureTask<>(() -> loader.loadClass(Job.class.getName())
                    .getMethod("run", String.class, Map.class)
                    .invoke(null, minio.newUri(), minio.options()));
            Thread task = new Thread(job);
            task.setContextClassLoader(loader);
            task.start();
            assertThat(job.get()).isEqualTo(List.of("k"));
            return new WeakReference<>(loader);
        }
    }

    public static final class Job {
        public static ObjectStore openAndUse(Map<String, String> options) {
            ObjectStore store = ObjectStores.open("s3://bucket/t", options);
            store.list("");
            return store;
        }

        public static List<String> run(String uri, Map<String, String> options) {
            try (ObjectStore store = ObjectStores.open(uri, options)) {
                store.putIfAbsent("k", new byte[9]);
                store.overlap()
                        .forEach(List.of(1, 2, 3), i -> store.open("k", 0).read(i, ByteBuffer.allocate(3)));
                store.get("k");
                return store.listNames("");
            }
        }
    }
}
