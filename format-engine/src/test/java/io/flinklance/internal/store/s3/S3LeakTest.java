package io.flinklance.internal.store.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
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
