package io.flinklance.internal.store.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.s3.MockS3.Reply;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.ObjectStoreContract;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The client over TLS, where it trusts what the JVM trusts. */
@FullSuite
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class S3TlsTest {
    private static final String PASSWORD = "password";

    @TempDir
    Path directory;

    private SSLContext before;

    @BeforeEach
    void rememberTrust() throws Exception {
        before = SSLContext.getDefault();
    }

    @AfterEach
    void restoreTrust() {
        SSLContext.setDefault(before);
    }

    @Test
    void aTrustedServerIsUsedAndItsTroubleIsSeen() throws Exception {
        SSLContext tls = selfSigned("ip:127.0.0.1");
        byte[] bytes = ObjectStoreContract.randomBytes(12 << 20);
        try (MockS3 server = new MockS3(tls.getServerSocketFactory())) {
            try (ObjectStore wary = open(server, "30s", "0")) {
                assertThatThrownBy(() -> wary.get("k")).hasMessageContaining("SSLHandshakeException");
            }
            SSLContext.setDefault(tls);
            try (ObjectStore store = open(server, "30s", "1");
                    ObjectStore impatient = open(server, "1s", "0")) {
                store.put("k", bytes);
                assertThat(Arrays.mismatch(store.get("k"), bytes)).isEqualTo(-1);

                server.behave(call -> Reply.error(400, "ExpiredToken"));
                assertThatThrownBy(() -> store.put("k", bytes)).hasMessageContaining("ExpiredToken");

                server.behave(MockS3.Call::stall);
                assertThatThrownBy(() -> impatient.put("k", bytes)).hasMessageContaining("no byte moved");
            }
        }
    }

    @Test
    void aCertificateForAnotherHostIsRefused() throws Exception {
        SSLContext tls = selfSigned("dns:other.invalid");
        SSLContext.setDefault(tls);
        try (MockS3 server = new MockS3(tls.getServerSocketFactory());
                ObjectStore store = open(server, "30s", "0")) {
            assertThatThrownBy(() -> store.get("k")).hasMessageContaining("subject alternative names");
            assertThat(server.take()).isEmpty();
        }
    }

    private static ObjectStore open(MockS3 server, String timeout, String retries) {
        return server.open(
                "endpoint", "https://127.0.0.1:" + server.port(), "timeout", timeout, "client_max_retries", retries);
    }

    private SSLContext selfSigned(String name) throws Exception {
        Path file = directory.resolve("keys.p12");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-keystore", file.toString()));
        command.addAll(List.of(
                ("-genkeypair -keyalg EC -dname CN=mock -ext san=" + name + " -storepass " + PASSWORD).split(" ")));
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
        KeyStore keys = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
        KeyManagerFactory own = KeyManagerFactory.getInstance("PKIX");
        own.init(keys, PASSWORD.toCharArray());
        TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
        trusted.init(keys);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
        return tls;
    }
}
