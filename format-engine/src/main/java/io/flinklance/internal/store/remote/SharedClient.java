package io.flinklance.internal.store.remote;

import io.flinklance.internal.store.Shared;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The client of all stores with equal settings, their buffers, and what they have learnt. It starts with their first request. */
final class SharedClient {
    private static final Shared<RemoteSettings, SharedClient> CLIENTS = new Shared<>(SharedClient::close);

    private final RemoteSettings settings;
    private final Map<String, Bucket> buckets = new ConcurrentHashMap<>();
    private final Map<String, BucketTraits> traits = new ConcurrentHashMap<>();
    private final PartBuffers partBuffers = new PartBuffers();
    private @Nullable RemoteClient client;
    private boolean closed;
    private volatile boolean answered;

    private SharedClient(RemoteSettings settings) {
        this.settings = settings;
    }

    static Shared.Lease<SharedClient> lease(RemoteSettings settings) {
        return CLIENTS.lease(settings, SharedClient::new);
    }

    Bucket bucket(String name) {
        return buckets.computeIfAbsent(name, absent -> client().bucket(name));
    }

    BucketTraits traits(String bucket) {
        return traits.computeIfAbsent(bucket, absent -> new BucketTraits());
    }

    PartBuffers partBuffers() {
        return partBuffers;
    }

    /** Until the server has answered once, the endpoint may just be mistyped. */
    boolean hasAnswered() {
        return answered;
    }

    void noteAnswer() {
        answered = true;
    }

    private synchronized RemoteClient client() {
        if (closed) {
            throw new RequestFailure(Reason.REFUSED, "the store has been closed", null);
        }
        if (client == null) {
            client = settings.connect();
        }
        return client;
    }

    private synchronized void close() {
        closed = true;
        if (client != null) {
            client.close();
        }
    }
}
