package io.flinklance.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.flinklance.testing.FullSuite;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;

/** The two jars that users deploy, with nothing of the build's class path but SLF4J. */
class AzureBundleTest {
    private static final String PASSWORD = "of-the-key-store";
    private static final Map<String, String> OPTIONS =
            Map.of("endpoint", "https://127.0.0.1:1", "account_name", "lake", "account_key", "abcd");

    @TempDir
    Path folder;

    @Test
    void holdsNothingThatCouldClashWithTheMainJarOrAnother() throws IOException {
        List<String> azure = entries(Installed.azureBundle());

        assertThat(azure.stream().filter(name -> name.endsWith(".class")))
                .isNotEmpty()
                .allMatch(name -> name.startsWith("io/flinklance/azure/"));
        assertThat(azure).noneMatch(name -> name.contains("jnidispatch") || name.contains("org/apache/hc/"));
        assertThat(azure.stream().filter(name -> name.startsWith("META-INF/services/")))
                .isNotEmpty()
                .allMatch(name -> name.startsWith("META-INF/services/io.flinklance."))
                .doesNotContainAnyElementsOf(entries(Installed.bundle()));
        assertThat(entries(Installed.bundle())).noneMatch(name -> name.startsWith("io/flinklance/azure/"));
    }

    @Test
    void theJarIsFoundBesideTheMainOneAndNamedAnywhereElse() throws Exception {
        try (URLClassLoader flink = loader(ClassLoader.getPlatformClassLoader(), home(Logger.class));
                URLClassLoader both = loader(flink, Installed.bundle(), Installed.azureBundle());
                URLClassLoader mainAlone = loader(flink, Installed.bundle());
                URLClassLoader azureInLib = loader(flink, Installed.azureBundle());
                URLClassLoader mainInTheJob = loader(azureInLib, Installed.bundle())) {
            assertThat(open(both, "AZ://lake//t/")).isEqualTo("az://lake/t");

            assertThatThrownBy(() -> open(mainAlone, "az://lake/t"))
                    .cause()
                    .hasMessageContainingAll("flink-lance-azure, which was not found", "both in Flink's lib/");
            assertThatThrownBy(() -> open(mainInTheJob, "az://lake/t"))
                    .cause()
                    .hasMessageContainingAll("flink-lance-azure, which is loaded apart", "both in Flink's lib/");
            for (ClassLoader lacking : List.of(mainAlone, mainInTheJob)) {
                assertThat(open(lacking, folder.toString())).isEqualTo(folder.toString());
            }
        }
    }

    /** Flink's JobManager does these two in either order. */
    @ParameterizedTest
    @ValueSource(strings = {"az", "s3"})
    @FullSuite
    void aStoreThatIsClosedAfterItsClassLoaderLeavesNoThread(String scheme) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, 1);
            exchange.getResponseBody().write(1);
            exchange.close();
        });
        server.start();
        Map<String, String> options = new HashMap<>(OPTIONS);
        options.put("endpoint", "http://127.0.0.1:" + server.getAddress().getPort());
        options.putAll(Map.of("allow_http", "true", "region", "r", "access_key_id", "a", "secret_access_key", "b"));
        try (URLClassLoader flink = loader(ClassLoader.getPlatformClassLoader(), home(Logger.class))) {
            URLClassLoader job = loader(flink, Installed.bundle(), Installed.azureBundle());
            AutoCloseable store = (AutoCloseable) job.loadClass("io.flinklance.internal.store.ObjectStores")
                    .getMethod("open", String.class, Map.class)
                    .invoke(null, scheme + "://lake/t", options);
            job.loadClass("io.flinklance.internal.store.ObjectStore")
                    .getMethod("get", String.class)
                    .invoke(store, "blob");
            List<Thread> threads = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getContextClassLoader() == job)
                    .toList();

            job.close();
            store.close();

            for (Thread thread : threads) {
                thread.join(30_000);
            }
            assertThat(threads).isNotEmpty().noneMatch(Thread::isAlive);
        } finally {
            server.stop(0);
        }
    }

    /**
     * The chain is held to its developer tools, which leaves out managed identity and so any metadata address. It
     * passes those that need JNA, and finds a stand-in for Azure's command line.
     */
    @Test
    @FullSuite
    void theRelocatedSdkSignsInOverTlsAndLeavesNoThread() throws Exception {
        Path az = Files.writeString(folder.resolve("az"), """
                #!/bin/sh
                echo '{"accessToken":"from-the-cli","expiresOn":"2099-01-01 00:00:00.000000","expires_on":4070908800}'
                """);
        assertThat(az.toFile().setExecutable(true)).isTrue();
        List<String> authorizations = new CopyOnWriteArrayList<>();
        HttpsServer server = startAuthorityAndAccount(authorizations);
        try {
            String address = "https://127.0.0.1:" + server.getAddress().getPort();
            List<String> account = List.of("endpoint=" + address, "authority_host=" + address, "account_name=lake");

            assertThat(probe(account, "tenant_id=t", "client_id=c", "client_secret=s"))
                    .containsExactly("size 3", "thread main");
            assertThat(probe(account)).containsExactly("size 3", "thread main");
            assertThat(probe(account, "account_key=abcd")).containsExactly("size 3", "thread main");

            assertThat(authorizations).hasSize(3).startsWith("Bearer from-the-authority", "Bearer from-the-cli");
            assertThat(authorizations.get(2)).startsWith("SharedKey lake:");
        } finally {
            server.stop(0);
        }
    }

    private HttpsServer startAuthorityAndAccount(List<String> authorizations) throws Exception {
        String arguments = "-genkeypair -keyalg EC -dname CN=mock -ext san=ip:127.0.0.1 -keystore keys -storepass ";
        List<String> keytool = new ArrayList<>(List.of(ChildProcess.jdkTool("keytool")));
        keytool.addAll(List.of((arguments + PASSWORD).split(" ")));
        new ChildProcess(folder, Map.of(), keytool).awaitSuccess();
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(
                KeyStore.getInstance(folder.resolve("keys").toFile(), PASSWORD.toCharArray()), PASSWORD.toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);

        HttpsServer server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        server.createContext("/", exchange -> {
            boolean signIn = new String(exchange.getRequestBody().readAllBytes(), UTF_8).contains("client_secret=s");
            if (!signIn) {
                authorizations.add(exchange.getRequestHeaders().getFirst("Authorization"));
            }
            byte[] body =
                    (signIn ? "{\"access_token\":\"from-the-authority\",\"expires_in\":3600}" : "abc").getBytes(UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        return server;
    }

    private List<String> probe(List<String> account, String... credentials) throws Exception {
        String classPath = Stream.of(
                        Installed.bundle(), Installed.azureBundle(), home(Logger.class), home(AzureProbe.class))
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>(List.of(
                ChildProcess.jdkTool("java"),
                "-XX:TieredStopAtLevel=1",
                "-Djavax.net.ssl.trustStore=keys",
                "-Djavax.net.ssl.trustStorePassword=" + PASSWORD,
                "-cp",
                classPath,
                AzureProbe.class.getName()));
        command.addAll(account);
        command.addAll(List.of(credentials));
        Map<String, String> environment =
                Map.of("AZURE_TOKEN_CREDENTIALS", "dev", "PATH", folder + File.pathSeparator + "/bin");
        return new ChildProcess(folder, environment, command)
                .awaitSuccess()
                .lines()
                .toList();
    }

    /** Opening makes no request. */
    private static Object open(ClassLoader loader, String uri) throws Exception {
        try (AutoCloseable store = (AutoCloseable) loader.loadClass("io.flinklance.internal.store.ObjectStores")
                .getMethod("open", String.class, Map.class)
                .invoke(null, uri, OPTIONS)) {
            return loader.loadClass("io.flinklance.internal.store.ObjectStore")
                    .getMethod("uri")
                    .invoke(store);
        }
    }

    private static URLClassLoader loader(ClassLoader parent, Path... jars) throws IOException {
        URL[] urls = new URL[jars.length];
        for (int i = 0; i < jars.length; i++) {
            urls[i] = jars[i].toUri().toURL();
        }
        return new URLClassLoader(urls, parent);
    }

    private static Path home(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    private static List<String> entries(Path jar) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream()
                    .filter(entry -> !entry.isDirectory())
                    .map(ZipEntry::getName)
                    .toList();
        }
    }
}
