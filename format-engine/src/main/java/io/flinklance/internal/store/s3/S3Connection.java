package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.remote.Bucket;
import io.flinklance.internal.store.remote.RemoteClient;
import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.services.s3.S3Client;

/** The SDK's client, and the connections that it does not close itself. */
final class S3Connection implements RemoteClient {
    private final S3Settings settings;
    private final SdkHttpClient http;
    private final S3Client client;

    S3Connection(S3Settings settings, SdkHttpClient http) {
        this.settings = settings;
        this.http = http;
        try {
            this.client = settings.newClient(http);
        } catch (RuntimeException e) {
            http.close();
            throw new RequestFailure(Reason.REFUSED, "the S3 client cannot start: " + e.getMessage(), e);
        }
    }

    @Override
    public Bucket bucket(String name) {
        return new S3Bucket(client, settings, name);
    }

    @Override
    public void close() {
        try (http) {
            client.close();
        }
    }
}
