package io.flinklance.benchmarks.proxy;

import io.flinklance.testing.Minio;
import java.util.Map;
import java.util.UUID;

/** The benchmark's bucket, as reached at one port of the loopback address. */
public record Bucket(int port) {
    public static final String REGION = "us-east-1";

    /** A directory that nothing has used. */
    public static String newUri() {
        return "s3://" + Minio.BUCKET + "/" + UUID.randomUUID().toString().substring(0, 8);
    }

    public String endpoint() {
        return "http://127.0.0.1:" + port;
    }

    /** Storage options that both this project and lance-core accept. */
    public Map<String, String> options() {
        return Map.of(
                "aws_endpoint",
                endpoint(),
                "aws_region",
                REGION,
                "aws_access_key_id",
                Minio.USER,
                "aws_secret_access_key",
                Minio.SECRET,
                "allow_http",
                "true");
    }

    /**
     * Replaces the user's AWS settings in the environment of a child. A client that was given no options then stays on
     * loopback, and is refused there instead of getting past the proxy.
     */
    public void confine(Map<String, String> environment) {
        environment.keySet().removeIf(name -> name.startsWith("AWS_"));
        environment.putAll(Map.of(
                "AWS_EC2_METADATA_DISABLED", "true",
                "AWS_ENDPOINT", endpoint(),
                "AWS_REGION", REGION,
                "AWS_ACCESS_KEY_ID", "nobody",
                "AWS_SECRET_ACCESS_KEY", "nothing",
                "NO_PROXY", "127.0.0.1"));
    }
}
