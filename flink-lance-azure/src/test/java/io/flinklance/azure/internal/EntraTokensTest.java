package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.azure.core.credential.AccessToken;
import com.azure.core.credential.TokenCredential;
import com.azure.core.http.HttpClient;
import com.azure.core.http.HttpRequest;
import io.flinklance.azure.internal.AzureCredential.ClientSecret;
import io.flinklance.azure.internal.AzureCredential.FederatedToken;
import io.flinklance.azure.internal.AzureCredential.Secret;
import io.flinklance.azure.internal.SdkTransport.SdkReply;
import io.flinklance.internal.store.http.HttpReply;
import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

/** The SDK gets an HTTP client that opens no socket. */
class EntraTokensTest {
    private static final String AUTHORITY = "https://127.0.0.1:1";
    private static final String GRANTED =
            "{\"access_token\":\"granted\",\"token_type\":\"Bearer\",\"expires_in\":3600}";

    private final List<HttpRequest> requests = new ArrayList<>();
    private Instant now = Instant.EPOCH;
    private boolean down;
    private int asked;

    @Test
    void aClientSecretIsTradedForOneTokenOnTheCallersThread() {
        EntraTokens tokens = new EntraTokens(
                new ClientSecret(AUTHORITY, "tenant", "client", new Secret("hunter22")), answering(200, GRANTED));

        assertThat(List.of(tokens.current(), tokens.current())).containsOnly("granted");

        assertThat(requests).hasSize(1);
        assertThat(requests.get(0).getUrl()).hasToString(AUTHORITY + "/tenant/oauth2/v2.0/token");
        assertThat(requests.get(0).getBodyAsBinaryData().toString())
                .contains("client_secret=hunter22", "storage.azure.com");
        assertThat(AzureFaultTest.threadNames())
                .noneMatch(name -> name.matches("(azure-sdk|parallel|boundedElastic).*"));
    }

    @Test
    void aFederatedTokenIsReadFromItsFile(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("token"), "from-the-cluster");

        assertThat(new EntraTokens(
                                new FederatedToken(AUTHORITY, "tenant", "client", file.toString()),
                                answering(200, GRANTED))
                        .current())
                .isEqualTo("granted");

        assertThat(requests.get(0).getBodyAsBinaryData().toString()).contains("client_assertion=from-the-cluster");
        assertThat(AzureFaultTest.threadNames())
                .noneMatch(name -> name.matches("(azure-sdk|parallel|boundedElastic).*"));
    }

    @Test
    void aRefusedSecretIsExplainedButNotShown() {
        EntraTokens tokens = new EntraTokens(
                new ClientSecret(AUTHORITY, "tenant", "client", new Secret("hunter22")),
                answering(401, "{\"error\":\"invalid_client\",\"error_description\":\"AADSTS7000215\"}"));

        RequestFailure failure = (RequestFailure) catchThrowable(tokens::current);

        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        assertThat(failure).hasMessageContainingAll("signing in to Azure failed", "AADSTS7000215");
        assertThat(failure.reason()).isEqualTo(Reason.REFUSED);
        assertThat(trace.toString()).doesNotContain("hunter22");
    }

    @Test
    void aTokenIsRenewedInTimeAndServesThroughAnOutageUntilItExpires() {
        TokenCredential hourly = scopes -> {
            asked++;
            return down
                    ? Mono.error(new IllegalStateException("down"))
                    : Mono.just(new AccessToken(
                            "token" + asked, now.plusSeconds(3600).atOffset(ZoneOffset.UTC)));
        };
        EntraTokens tokens = new EntraTokens(() -> hourly, () -> now);
        assertThat(tokens.current()).isEqualTo("token1");
        now = now.plusSeconds(3000);
        assertThat(tokens.current()).isEqualTo("token1");
        now = now.plusSeconds(500);
        assertThat(tokens.current()).isEqualTo("token2");

        down = true;
        now = now.plusSeconds(3500);
        assertThat(List.of(tokens.current(), tokens.current())).containsOnly("token2");
        assertThat(asked).isEqualTo(3);

        now = now.plusSeconds(100);
        assertThatThrownBy(tokens::current)
                .isInstanceOfSatisfying(
                        RequestFailure.class,
                        failure -> assertThat(failure.reason()).isEqualTo(Reason.PASSING));
    }

    private HttpClient answering(int status, String json) {
        return request -> {
            requests.add(request);
            return Mono.just(new SdkReply(
                    request, new HttpReply(status, Map.of("content-type", "application/json"), json.getBytes(UTF_8))));
        };
    }
}
