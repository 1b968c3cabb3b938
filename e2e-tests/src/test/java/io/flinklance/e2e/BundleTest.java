package io.flinklance.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.testing.Minio;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

class BundleTest {
    private static final String SERVICES = "META-INF/services/";

    @Test
    void isSmallAndHoldsNothingThatCouldClash() throws IOException {
        assertThat(Files.size(Installed.bundle())).isLessThan(40_000_000);
        try (ZipFile jar = new ZipFile(Installed.bundle().toFile())) {
            List<String> names = jar.stream().map(ZipEntry::getName).toList();
            assertThat(names.stream().filter(name -> name.endsWith(".class")))
                    .isNotEmpty()
                    .allMatch(name -> name.startsWith("io/flinklance/") || name.startsWith("com/github/luben/zstd/"));
            assertThat(names.stream().filter(name -> name.matches(".*\\.(so|dylib|dll)")))
                    .isNotEmpty()
                    .allMatch(name -> name.contains("libzstd-jni"));
        }
    }

    @Test
    void namesOnlyServicesThatItHolds() throws IOException {
        try (ZipFile jar = new ZipFile(Installed.bundle().toFile())) {
            List<? extends ZipEntry> services = jar.stream()
                    .filter(entry -> entry.getName().startsWith(SERVICES) && !entry.isDirectory())
                    .toList();
            assertThat(services)
                    .extracting(ZipEntry::getName)
                    .contains(
                            SERVICES + "org.apache.flink.table.factories.Factory",
                            SERVICES + "io.flinklance.internal.store.StoreProvider");
            for (ZipEntry service : services) {
                assertThat(new String(jar.getInputStream(service).readAllBytes(), UTF_8)
                                .lines()
                                .filter(line -> !line.isBlank() && !line.startsWith("#")))
                        .allSatisfy(name -> assertThat(jar.getEntry(name.strip().replace('.', '/') + ".class"))
                                .as(name)
                                .isNotNull());
            }
        }
    }

    /** The job sees the bundle and what Flink supplies, so a class or resource that shading broke cannot be made up for. */
    @Test
    void reachesS3WithTheRelocatedClient(@TempDir Path folder) throws Exception {
        Minio minio = Minio.get();
        String classPath = Installed.bundle()
                + File.pathSeparator
                + locationOf(LoggerFactory.class)
                + File.pathSeparator
                + locationOf(S3Job.class);
        List<String> arguments = new ArrayList<>(List.of(S3Job.class.getName(), minio.newUri()));
        minio.options().forEach((name, value) -> arguments.addAll(List.of(name, value)));

        try (ChildProcess job = ChildProcess.java(folder, classPath, arguments.toArray(String[]::new))) {
            assertThat(job.awaitSuccess().strip()).isEqualTo("true false 9000000 [large]");
        }
    }

    private static Path locationOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    public static final class S3Job {
        public static void main(String[] arguments) {
            Map<String, String> options = new HashMap<>();
            for (int i = 1; i < arguments.length; i += 2) {
                options.put(arguments[i], arguments[i + 1]);
            }
            try (ObjectStore store = ObjectStores.open(arguments[0], options);
                    ObjectWriter writer = store.create("large")) {
                writer.write(ByteBuffer.allocate(9_000_000));
                writer.finish();
                String outcomes = store.putIfAbsent("k", new byte[1]) + " " + store.putIfAbsent("k", new byte[1]);
                store.deleteAll(List.of("k", "absent"));
                System.out.println(outcomes + " " + store.get("large").length + " " + store.listNames(""));
            }
        }
    }
}
