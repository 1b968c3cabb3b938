package io.flinklance.internal.store.s3;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.ObjectNotFoundException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.NoSuchBucketException;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Holds one store's client and threads. Both start on first use and end when it is closed. */
final class S3Connection implements AutoCloseable {
    private static final int PARALLEL_REQUESTS = 16;

    private final S3Location location;
    private final S3Settings settings;
    private final UnaryOperator<SdkHttpClient> transport;
    private final ThreadPoolExecutor pool;
    private @Nullable S3Client client;
    private boolean closed;

    S3Connection(S3Location location, S3Settings settings, UnaryOperator<SdkHttpClient> transport) {
        this.location = location;
        this.settings = settings;
        this.transport = transport;
        // A task that comes after closing runs on its caller, where it fails at once.
        pool = new ThreadPoolExecutor(
                PARALLEL_REQUESTS,
                PARALLEL_REQUESTS,
                30,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                S3Connection::newThread,
                (task, executor) -> task.run());
        pool.allowCoreThreadTimeOut(true);
    }

    S3Settings settings() {
        return settings;
    }

    String bucket() {
        return location.bucket();
    }

    String objectKey(String key) {
        return Keys.join(location.prefix(), key);
    }

    String describe(String key) {
        return Keys.join(location.uri(), key);
    }

    /** Makes a request, which the SDK repeats with back-off while it may still succeed. */
    <T> T call(String verb, String key, Function<S3Client, T> request) {
        try {
            return request.apply(client());
        } catch (NoSuchKeyException e) {
            throw new ObjectNotFoundException(describe(key), e);
        } catch (SdkException e) {
            throw new StorageException("Cannot " + verb + " " + describe(key) + ": " + explain(e), e);
        }
    }

    <T> CompletableFuture<T> inBackground(Supplier<T> task) {
        return CompletableFuture.supplyAsync(task, pool);
    }

    /** Runs tasks side by side. The result is done only when all have ended, even if one fails. */
    CompletableFuture<Void> allInBackground(List<Runnable> tasks) {
        return CompletableFuture.allOf(tasks.stream()
                .map(task -> CompletableFuture.runAsync(task, pool))
                .toArray(CompletableFuture<?>[]::new));
    }

    static <T> T await(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    static boolean hasStatus(StorageException failure, int status) {
        return failure.getCause() instanceof S3Exception answer && answer.statusCode() == status;
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            if (client != null) {
                client.close();
            }
        }
        // Queued tasks fail at once now, which frees whoever waits for them.
        pool.shutdownNow().forEach(Runnable::run);
    }

    private synchronized S3Client client() {
        if (closed) {
            throw new StorageException("The store for " + location.uri() + " has been closed");
        }
        if (client == null) {
            client = settings.newClient(transport);
        }
        return client;
    }

    private String explain(SdkException failure) {
        if (failure instanceof NoSuchBucketException) {
            return "the bucket '" + bucket() + "' does not exist. Create it, or check the path and storage.endpoint.";
        }
        if (failure instanceof S3Exception answer && answer.statusCode() == 403) {
            return "access was refused. Check the credentials, and that they may list, read and write this path. "
                    + failure.getMessage();
        }
        return String.valueOf(failure.getMessage());
    }

    private static Thread newThread(Runnable task) {
        Thread thread = new Thread(task, "flink-lance-s3");
        thread.setDaemon(true);
        return thread;
    }
}
