package io.flinklance.internal.store.http;

import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.apache.hc.core5.concurrent.FutureCallback;
import org.apache.hc.core5.http.EntityDetails;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.nio.AsyncResponseConsumer;
import org.apache.hc.core5.http.nio.CapacityChannel;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.util.ByteArrayBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Collects one reply on the client's thread, and wakes the caller once. It is the request's callback too, to hear of a
 * failure before the request has begun.
 */
final class ReplyReceiver implements AsyncResponseConsumer<HttpReply>, FutureCallback<HttpReply> {
    private final BooleanSupplier requestEnded;
    private final CompletableFuture<HttpReply> outcome = new CompletableFuture<>();
    private final Map<String, String> headers = new HashMap<>();
    private ByteArrayBuffer body = new ByteArrayBuffer(0);
    private @Nullable ByteBuffer target;
    private boolean abandoned;
    private volatile int status;
    private volatile @Nullable FutureCallback<HttpReply> whenDone;
    private volatile @Nullable HttpReply whole;

    /** @param target takes the body of a successful reply */
    ReplyReceiver(@Nullable ByteBuffer target, BooleanSupplier requestEnded) {
        this.target = target;
        this.requestEnded = requestEnded;
    }

    HttpReply await() throws InterruptedException, ExecutionException {
        return outcome.get();
    }

    /** Nothing is written to the target after this, so its owner may free it. */
    synchronized void abandon() {
        abandoned = true;
    }

    boolean hasBegun() {
        return status != 0;
    }

    @Override
    public void consumeResponse(
            HttpResponse response,
            @Nullable EntityDetails entity,
            HttpContext context,
            FutureCallback<HttpReply> done) {
        whenDone = done;
        begin(response, entity == null ? 0 : Math.max(0, entity.getContentLength()));
        if (entity == null) {
            streamEnd(null);
        }
    }

    private synchronized void begin(HttpResponse response, long length) {
        status = response.getCode();
        for (Header header : response.getHeaders()) {
            headers.put(header.getName().toLowerCase(Locale.ROOT), header.getValue());
        }
        if (status / 100 != 2) {
            target = null;
        }
        if (target == null) {
            try {
                body = new ByteArrayBuffer(Math.toIntExact(length));
            } catch (OutOfMemoryError | ArithmeticException e) {
                // An error would end this thread, and with it the connections of every other request.
                throw new RequestFailure(Reason.REFUSED, "its " + length + " bytes do not fit in the heap", e);
            }
        }
    }

    @Override
    public synchronized void consume(ByteBuffer piece) throws IOException {
        if (abandoned) {
            throw new IOException("The request was given up");
        }
        if (target == null) {
            body.append(piece);
        } else if (piece.remaining() <= target.remaining()) {
            target.put(piece);
        } else {
            throw HttpReply.ignoresRanges();
        }
    }

    @Override
    public void streamEnd(@Nullable List<? extends Header> trailers) {
        HttpReply reply = collected();
        whole = reply;
        FutureCallback<HttpReply> done = whenDone;
        if (done != null) {
            done.completed(reply);
        }
        // A server that answers early may never take the rest of the request.
        if (!requestEnded.getAsBoolean()) {
            outcome.complete(reply);
        }
    }

    private synchronized HttpReply collected() {
        return new HttpReply(status, headers, body.isFull() ? body.array() : body.toByteArray());
    }

    /** The connection is back in the pool only now, where the caller's next request finds it. */
    @Override
    public void releaseResources() {
        HttpReply reply = whole;
        if (reply != null) {
            outcome.complete(reply);
        }
    }

    @Override
    public void failed(Exception cause) {
        HttpReply reply = whole;
        if (reply == null) {
            // A future would throw this one kind without wrapping it.
            outcome.completeExceptionally(cause instanceof CancellationException ? new IOException(cause) : cause);
        } else {
            outcome.complete(reply);
        }
    }

    @Override
    public void cancelled() {
        failed(new IOException("the connection was closed"));
    }

    @Override
    public void completed(HttpReply reply) {}

    @Override
    public void updateCapacity(CapacityChannel channel) throws IOException {
        channel.update(Integer.MAX_VALUE);
    }

    @Override
    public void informationResponse(HttpResponse response, HttpContext context) {}
}
