package io.flinklance.internal.store.s3;

import io.flinklance.LanceException;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.http.HttpTransport;
import io.flinklance.internal.store.remote.Endpoints;
import io.flinklance.internal.store.remote.RemoteClient;
import io.flinklance.internal.store.remote.RemoteSettings;
import io.flinklance.internal.store.remote.RequestLimits;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Checks and holds the {@code storage.*} options of S3. No message repeats a credential or an endpoint. */
final class S3Settings implements RemoteSettings {
    static final List<String> NAMES = List.of(
            "endpoint",
            "region",
            "access_key_id",
            "secret_access_key",
            "session_token",
            "skip_signature",
            "allow_http",
            "virtual_hosted_style_request",
            "server_side_encryption",
            "sse_kms_key_id",
            "connect_timeout",
            "timeout",
            "client_max_retries",
            "client_retry_timeout");
    private static final Map<String, String> ALIASES =
            Map.of("endpoint_url", "endpoint", "default_region", "region", "token", "session_token");
    private static final URI AWS = URI.create("https://s3.amazonaws.com");

    private final Map<String, String> values = new HashMap<>();
    private final @Nullable URI endpoint;
    private final @Nullable AwsCredentialsProvider givenCredentials;
    private final boolean pathStyle;
    private final RequestLimits limits;

    S3Settings(Map<String, String> options) {
        options.forEach((name, value) -> values.put(canonical(name), value.strip()));
        endpoint = setting("endpoint", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
                .map(url -> endpoint(url, ObjectStores.flag(values, "allow_http", true)))
                .orElse(null);
        givenCredentials = credentials(values);
        pathStyle = !ObjectStores.flag(values, "virtual_hosted_style_request", endpoint == null);
        limits = RequestLimits.of(values);
    }

    RequestLimits limits() {
        return limits;
    }

    @Nullable
    String encryption() {
        return values.get("server_side_encryption");
    }

    @Nullable
    String kmsKeyId() {
        return values.get("sse_kms_key_id");
    }

    @Override
    public RemoteClient connect() {
        return new S3Connection(this, newTransport());
    }

    SdkHttpClient newTransport() {
        return new S3Transport(new HttpTransport(
                "flink-lance-s3", endpoint == null ? AWS : endpoint, limits.connectTimeout(), limits.timeout()));
    }

    S3Client newClient(SdkHttpClient http) {
        Optional<String> region = setting("region", "AWS_REGION", "AWS_DEFAULT_REGION");
        S3ClientBuilder client = S3Client.builder()
                .httpClient(http)
                // A provider of its own is closed with the client; the shared default one would outlive the job.
                .credentialsProvider(
                        givenCredentials != null
                                ? givenCredentials
                                : DefaultCredentialsProvider.builder().build())
                .region(region.map(Region::of).orElse(Region.US_EAST_1))
                .crossRegionAccessEnabled(endpoint == null && !values.containsKey("region"))
                .forcePathStyle(pathStyle)
                .putAuthScheme(new S3Signer())
                // Several compatible servers reject trailing checksums and chunked signing.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(service -> service.chunkedEncodingEnabled(false))
                // Older servers know no other checksum for a batch of deletes.
                .addPlugin(LegacyMd5Plugin.create())
                .overrideConfiguration(override -> override.retryStrategy(AwsRetryStrategy.doNotRetry()));
        return (endpoint == null ? client : client.endpointOverride(endpoint)).build();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof S3Settings that && clientOptions().equals(that.clientOptions());
    }

    @Override
    public int hashCode() {
        return clientOptions().hashCode();
    }

    /** Each store repeats its own requests, so stores that differ only in that can share a client. */
    private Map<String, String> clientOptions() {
        Map<String, String> options = new HashMap<>(values);
        options.keySet().removeAll(Set.of("client_max_retries", "client_retry_timeout", "allow_http", "fsync"));
        return options;
    }

    private Optional<String> setting(String name, String... variables) {
        return Stream.concat(Stream.of(values.get(name)), Stream.of(variables).map(System::getenv))
                .filter(value -> value != null && !value.isEmpty())
                .findFirst();
    }

    static String plainName(String given) {
        String bare = given.toLowerCase(Locale.ROOT).replaceFirst("^aws_", "");
        return ALIASES.getOrDefault(bare, bare);
    }

    private static String canonical(String given) {
        String name = plainName(given);
        if (!NAMES.contains(name) && !ObjectStores.isShared(given)) {
            throw new LanceException(
                    "Unknown option storage." + given + ". S3 takes " + String.join(", ", NAMES) + ".");
        }
        return name;
    }

    private static URI endpoint(String url, boolean allowHttp) {
        if (!Endpoints.isWellFormed(url)) {
            throw new LanceException("storage.endpoint must have the form https://host[:port] or http://host[:port],"
                    + " with no credentials.");
        }
        if (!allowHttp && url.startsWith("http:")) {
            throw new LanceException("storage.endpoint is an http: address, but storage.allow_http is false.");
        }
        URI uri = URI.create(url);
        if (uri.getHost() == null) {
            throw new LanceException("The AWS SDK does not take the host name in storage.endpoint. It may have only"
                    + " letters, digits, hyphens and dots, and no underscore.");
        }
        return uri;
    }

    private static @Nullable AwsCredentialsProvider credentials(Map<String, String> values) {
        if (ObjectStores.flag(values, "skip_signature", false)) {
            return AnonymousCredentialsProvider.create();
        }
        String id = credential(values, "access_key_id");
        String secret = credential(values, "secret_access_key");
        String token = credential(values, "session_token");
        if (id == null && secret == null && token == null) {
            return null;
        }
        if (id == null || secret == null) {
            throw new LanceException("Set both storage.access_key_id and storage.secret_access_key, or neither to use"
                    + " the standard AWS credential chain.");
        }
        return StaticCredentialsProvider.create(
                token == null
                        ? AwsBasicCredentials.create(id, secret)
                        : AwsSessionCredentials.create(id, secret, token));
    }

    /** The JDK would refuse a header with a line break by quoting all of it. */
    private static @Nullable String credential(Map<String, String> values, String name) {
        String value = values.get(name);
        if (value != null && (value.isEmpty() || value.chars().anyMatch(Character::isISOControl))) {
            throw new LanceException("storage." + name + " is empty or contains a line break or control character.");
        }
        return value;
    }
}
