package io.flinklance.internal.store.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchRuntimeException;

import io.flinklance.LanceException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.remote.RequestLimits;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProviderChain;
import software.amazon.awssdk.core.exception.SdkClientException;

class S3SettingsTest {
    @ParameterizedTest
    @CsvSource({
        "secret_acces_key, hunter2, secret_access_key",
        "secret_access_key, hunter2, Set both",
        "session_token, 'hunter2\tx', control character",
        "endpoint, http://user:hunter2@127.0.0.1, no credentials",
        "endpoint, http://127.0.0.1:90000, https://host[:port]",
        "endpoint, http://my_minio:9000, no underscore",
        "timeout, soon, such as 30s",
        "client_retry_timeout, long, such as 30s",
        "client_max_retries, -1, from 0 to 99"
    })
    void aBadOptionIsNamedAndItsSecretIsNot(String name, String value, String advice) {
        assertThatThrownBy(() -> new S3Settings(Map.of(name, value)))
                .isInstanceOf(LanceException.class)
                .hasMessageContaining(advice)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void theDefaultsAreTheDocumentedOnes() {
        assertThat(new S3Settings(Map.of("endpoint", "http://127.0.0.1")))
                .extracting("pathStyle", "limits", "givenCredentials")
                .containsExactly(
                        true,
                        new RequestLimits(Duration.ofSeconds(5), Duration.ofSeconds(30), null, Duration.ofSeconds(90)),
                        null);
    }

    /** The chain is one of the test's own, so it asks no metadata address. */
    @Test
    void aChainThatFindsNothingIsExplained() {
        AwsCredentialsProvider chain = AwsCredentialsProviderChain.of((AwsCredentialsProvider) () -> {
            throw SdkClientException.create("None here");
        });

        assertThat(S3Failures.of(catchRuntimeException(chain::resolveCredentials), "bucket"))
                .hasMessageContainingAll("no credentials were found", "storage.skip_signature");
    }

    @Test
    void plainHttpCanBeForbidden() {
        assertThatThrownBy(() -> new S3Settings(Map.of("AWS_ENDPOINT_URL", "http://127.0.0.1", "allow_http", "false")))
                .hasMessageContaining("allow_http");
    }

    @ParameterizedTest
    @ValueSource(strings = {"s3://user:hunter2@bucket/t", "s3://bucket/t?secret=hunter2", "s3:///t"})
    void aBadUriIsNotRepeated(String uri) {
        assertThatThrownBy(() -> S3Location.parse(uri))
                .hasMessageContaining("s3://bucket/directory")
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource({"b--az1--x-s3, false", "point--az1--xa-s3, false", "plain, true"})
    void anExpressBucketIsNeverTakenToListInOrder(String bucket, boolean ordered) {
        try (ObjectStore store =
                ObjectStores.open("s3://" + bucket, Map.of("endpoint", "http://127.0.0.1", "skip_signature", "true"))) {
            assertThat(store.listsInOrderCheaply()).isEqualTo(ordered);
        }
    }

    @Test
    void aUriHasOneNormalForm() {
        assertThat(S3Location.parse("s3a://bucket//a/b/").uri()).isEqualTo("s3://bucket/a/b");
        assertThat(S3Location.parse("s3://bucket").uri()).isEqualTo("s3://bucket");
    }
}
