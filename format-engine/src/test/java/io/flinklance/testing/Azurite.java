package io.flinklance.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Azurite, which stands in for Azure Blob Storage. Opening its paths needs {@code flink-lance-azure}. */
public final class Azurite implements ObjectServer {
    public static final String ACCOUNT = "tester";
    private static final byte[] KEY = "key-of-the-test-server".getBytes(UTF_8);
    private static final String SAS_VERSION = "2019-12-12";

    private static Azurite running;

    private final ServerProcess process = new ServerProcess("azurite");

    private Azurite(String home) throws IOException {
        process.start(
                List.of(
                        "node",
                        home + "/node_modules/azurite/dist/src/blob/main.js",
                        "--blobHost",
                        "127.0.0.1",
                        "--blobPort",
                        Integer.toString(process.port),
                        "--disableTelemetry",
                        "--inMemoryPersistence",
                        "--silent"),
                Map.of("AZURITE_ACCOUNTS", ACCOUNT + ":" + secret()),
                this::newUri);
    }

    public static synchronized Azurite get() {
        String home = Prerequisites.require("AZURITE_HOME", "run eval \"$(.ci/install-azurite)\" to test on Azure");
        if (running == null) {
            try {
                running = new Azurite(home);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return running;
    }

    /** Each is in a new container. */
    @Override
    public String newUri() {
        String container = UUID.randomUUID().toString();
        String signature = sas("c", Instant.now().plusSeconds(3600));
        try {
            HttpURLConnection request =
                    (HttpURLConnection) URI.create(endpoint() + "/" + container + "?restype=container&" + signature)
                            .toURL()
                            .openConnection();
            request.setRequestMethod("PUT");
            assertThat(request.getResponseCode()).isEqualTo(201);
            request.disconnect();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return "az://" + container + "/tables";
    }

    @Override
    public Map<String, String> options() {
        return Map.of(
                "azure_storage_endpoint",
                endpoint(),
                "azure_storage_account_name",
                ACCOUNT,
                "azure_storage_account_key",
                secret(),
                "allow_http",
                "true");
    }

    @Override
    public String secret() {
        return Base64.getEncoder().encodeToString(KEY);
    }

    public String endpoint() {
        return "http://127.0.0.1:" + process.port + "/" + ACCOUNT;
    }

    /** A SAS for the whole account, with permissions such as {@code rl}. */
    public String sas(String permissions, Instant expiry) {
        String end = expiry.truncatedTo(ChronoUnit.SECONDS).toString();
        String signed = String.join("\n", ACCOUNT, permissions, "b", "sco", "", end, "", "", SAS_VERSION, "");
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(KEY, "HmacSHA256"));
            String signature = Base64.getEncoder().encodeToString(mac.doFinal(signed.getBytes(UTF_8)));
            return "sv=" + SAS_VERSION + "&ss=b&srt=sco&sp=" + permissions + "&se=" + end + "&sig="
                    + URLEncoder.encode(signature, UTF_8);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
