package io.flinklance.internal.store.remote;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.Shared;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes one store's requests, and repeats each with back-off while it may still succeed. */
final class RemoteRequests implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RemoteRequests.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(5);

    /** A server that has never answered gets this many attempts and this long, unless their number is set. */
    private static final int ATTEMPTS_AT_SILENCE = 3;

    private static final Duration TIME_FOR_SILENCE = Duration.ofSeconds(3);

    private final RemoteLocation location;
    private final RequestLimits limits;
    private final RetryClock clock;
    private final Shared.Lease<SharedClient> client;
    private final Overlap overlap = Overlap.shared();
    private final CountDownLatch closed = new CountDownLatch(1);

    RemoteRequests(RemoteLocation location, RemoteSettings settings, RequestLimits limits, RetryClock clock) {
        this.location = location;
        this.limits = limits;
        this.clock = clock;
        this.client = SharedClient.lease(settings);
    }

    Overlap overlap() {
        return overlap;
    }

    Bucket bucket() {
        try {
            return client.get().bucket(location.bucket());
        } catch (RequestFailure failure) {
            throw new StorageException(
                    "Cannot use " + location.uri() + ": " + failure.getMessage(), failure.getCause());
        }
    }

    BucketTraits traits() {
        return client.get().traits(location.bucket());
    }

    PartBuffers partBuffers() {
        return client.get().partBuffers();
    }

    /** Returns a key's whole name in the bucket. */
    String name(String key) {
        return Keys.join(location.prefix(), key);
    }

    String describe(String key) {
        return Keys.join(location.uri(), key);
    }

    /** Makes a request about a key, which is given the key's whole name. A failure has the last attempt's as its cause. */
    <T> T call(String verb, String key, BiFunction<Bucket, String, T> request) {
        long start = clock.nanos();
        for (int attempts = 1; ; attempts++) {
            if (closed.getCount() == 0) {
                throw new StorageException("The store for " + location.uri() + " has been closed");
            }
            if (Thread.currentThread().isInterrupted()) {
                throw interrupted(verb, key, null);
            }
            try {
                T result = request.apply(bucket(), name(key));
                client.get().noteAnswer();
                return result;
            } catch (RequestFailure failure) {
                pauseOrThrow(verb, key, failure, attempts, Duration.ofNanos(clock.nanos() - start));
            }
        }
    }

    void run(String verb, String key, BiConsumer<Bucket, String> request) {
        call(verb, key, (bucket, name) -> {
            request.accept(bucket, name);
            return true;
        });
    }

    Optional<Bucket.Head> head(String key) {
        try {
            return Optional.of(call("read", key, Bucket::head));
        } catch (ObjectNotFoundException absent) {
            return Optional.empty();
        }
    }

    void delete(String key) {
        run("delete", key, (bucket, name) -> {
            try {
                bucket.delete(name);
            } catch (RequestFailure failure) {
                if (failure.reason() != Reason.ABSENT) {
                    throw failure;
                }
            }
        });
    }

    /** Removes an object that nothing refers to, and only warns of a failure. */
    void discard(String key) {
        try {
            delete(key);
        } catch (StorageException e) {
            LOG.warn("Could not remove {}; expiry will", describe(key), e);
        }
    }

    StorageException interrupted(String verb, String key, @Nullable Throwable cause) {
        return new StorageException("Cannot " + verb + " " + describe(key) + ": the thread was interrupted", cause);
    }

    @Override
    public void close() {
        closed.countDown();
        overlap.close();
        client.close();
    }

    private void pauseOrThrow(String verb, String key, RequestFailure failure, int attempts, Duration spent) {
        if (Thread.currentThread().isInterrupted()) {
            throw interrupted(verb, key, failure.getCause());
        }
        Reason reason = failure.reason();
        if (reason != Reason.UNREACHABLE) {
            client.get().noteAnswer();
        }
        if (reason == Reason.ABSENT) {
            throw new ObjectNotFoundException(describe(key), failure);
        }
        String message = "Cannot " + verb + " " + describe(key) + ": " + failure.getMessage();
        if (reason != Reason.PASSING && reason != Reason.UNREACHABLE) {
            throw new StorageException(message, failure);
        }
        if (givesUp(attempts, spent)) {
            String advice = client.get().hasAnswered()
                    ? "storage.client_retry_timeout and storage.client_max_retries allow more."
                    : "No request to this server has worked yet: check storage.endpoint and the network.";
            throw new StorageException(
                    message + " (attempt " + attempts + ", after " + spent.toSeconds() + " s). " + advice, failure);
        }
        long longest = Math.min(FIRST_PAUSE.toNanos() << Math.min(attempts - 1, 20), LONGEST_PAUSE.toNanos());
        long pause = ThreadLocalRandom.current().nextLong(longest / 2, longest);
        LOG.debug("{}. Trying again in {} ms", message, TimeUnit.NANOSECONDS.toMillis(pause));
        try {
            if (!clock.pause(pause, closed)) {
                throw new StorageException(message + ". The store has been closed since.", failure);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw interrupted(verb, key, failure);
        }
    }

    private boolean givesUp(int attempts, Duration spent) {
        Duration retryTimeout = limits.retryTimeout();
        Integer maxRetries = limits.maxRetries();
        if (retryTimeout != null && spent.compareTo(retryTimeout) >= 0) {
            return true;
        }
        return maxRetries != null
                ? attempts > maxRetries
                : !client.get().hasAnswered()
                        && attempts >= ATTEMPTS_AT_SILENCE
                        && spent.compareTo(TIME_FOR_SILENCE) >= 0;
    }
}
