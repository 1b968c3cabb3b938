package io.flinklance.internal.store.s3;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.hc.core5.concurrent.FutureCallback;
import org.apache.hc.core5.http.EntityDetails;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.nio.AsyncResponseConsumer;
import org.apache.hc.core5.http.nio.CapacityChannel;
import org.apache.hc.core5.http.nio.support.BasicRequestProducer;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpFullResponse;
import software.amazon.awssdk.http.SdkHttpResponse;

/**
 * One request and its reply, which the client's thread hands to the caller piece by piece. The queue between them needs
 * no bound of its own, since the caller only copies into memory that it already holds, or else aborts.
 */
final class S3Exchange implements ExecutableHttpRequest {
    private sealed interface ReplyPiece {}

    private record ReplyHead(HttpResponse response) implements ReplyPiece {}

    private record ReplyBytes(ByteBuffer bytes) implements ReplyPiece {}

    private record ReplyEnd(@Nullable Exception failure) implements ReplyPiece {}

    private final S3Transport transport;
    private final HttpRequest request;
    private final @Nullable S3Upload upload;
    private final BlockingQueue<ReplyPiece> arrivals = new LinkedBlockingQueue<>();
    private volatile @Nullable Future<Boolean> running;
    private volatile boolean aborted;

    S3Exchange(S3Transport transport, HttpRequest request, @Nullable S3Upload upload) {
        this.transport = transport;
        this.request = request;
        this.upload = upload;
    }

    @Override
    public HttpExecuteResponse call() throws IOException {
        running = transport
                .client()
                .execute(new BasicRequestProducer(request, upload), new ReplyConsumer(), new FailureListener());
        ReplyPiece first = take();
        if (upload != null
                && !(first instanceof ReplyHead head && head.response().getCode() >= 300)) {
            transport.noteUpload(first instanceof ReplyEnd);
        }
        if (!(first instanceof ReplyHead head)) {
            throw failureOf(first);
        }
        SdkHttpFullResponse.Builder response = SdkHttpResponse.builder()
                .statusCode(head.response().getCode())
                .statusText(head.response().getReasonPhrase());
        for (Header header : head.response().getHeaders()) {
            response.appendHeader(header.getName(), header.getValue());
        }
        return HttpExecuteResponse.builder()
                .response(response.build())
                .responseBody(AbortableInputStream.create(new ReplyStream(), this))
                .build();
    }

    @Override
    public void abort() {
        aborted = true;
        if (upload != null) {
            upload.abandon();
        }
        arrivals.add(new ReplyEnd(new IOException("The request was aborted")));
        Future<Boolean> started = running;
        if (started != null) {
            started.cancel(true);
        }
    }

    /** The client reports every timeout, but not always its own end. */
    private ReplyPiece take() throws IOException {
        try {
            ReplyPiece next;
            while ((next = arrivals.poll(1, TimeUnit.SECONDS)) == null) {
                if (transport.isClosed()) {
                    throw new IOException("The client has been closed");
                }
            }
            return next;
        } catch (InterruptedException e) {
            abort();
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("The request was interrupted");
        }
    }

    private static IOException failureOf(ReplyPiece arrival) {
        Exception cause = arrival instanceof ReplyEnd end ? end.failure() : null;
        return cause instanceof IOException broken ? broken : new IOException(cause);
    }

    /** Hears of a failure also if the request never began. */
    private final class FailureListener implements FutureCallback<Boolean> {
        @Override
        public void completed(Boolean result) {}

        @Override
        public void failed(Exception cause) {
            arrivals.add(new ReplyEnd(cause));
        }

        @Override
        public void cancelled() {
            failed(new IOException("The request was cancelled"));
        }
    }

    /** Runs on the client's thread. */
    private final class ReplyConsumer implements AsyncResponseConsumer<Boolean> {
        private volatile @Nullable FutureCallback<Boolean> whenDone;

        @Override
        public void consumeResponse(
                HttpResponse response,
                @Nullable EntityDetails body,
                HttpContext context,
                FutureCallback<Boolean> done) {
            whenDone = done;
            arrivals.add(new ReplyHead(response));
            if (body == null) {
                streamEnd(List.of());
            }
        }

        @Override
        public void updateCapacity(CapacityChannel channel) throws IOException {
            channel.update(Integer.MAX_VALUE);
        }

        @Override
        public void consume(ByteBuffer bytes) throws IOException {
            if (aborted) {
                throw new IOException("The request was aborted");
            }
            arrivals.add(new ReplyBytes(
                    ByteBuffer.allocate(bytes.remaining()).put(bytes).flip()));
        }

        @Override
        public void streamEnd(@Nullable List<? extends Header> trailers) {
            FutureCallback<Boolean> done = whenDone;
            if (done != null) {
                done.completed(true);
            }
            arrivals.add(new ReplyEnd(null));
        }

        @Override
        public void failed(Exception cause) {
            arrivals.add(new ReplyEnd(cause));
        }

        @Override
        public void informationResponse(HttpResponse response, HttpContext context) {}

        @Override
        public void releaseResources() {}
    }

    private final class ReplyStream extends InputStream {
        private ByteBuffer current = ByteBuffer.allocate(0);
        private @Nullable ReplyEnd end;

        @Override
        public int read() throws IOException {
            return hasMore() ? current.get() & 0xFF : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            if (length == 0) {
                return 0;
            }
            if (!hasMore()) {
                return -1;
            }
            int count = Math.min(length, current.remaining());
            current.get(target, offset, count);
            return count;
        }

        /** Reading to the end keeps the connection for the next request. */
        @Override
        public void close() throws IOException {
            while (end == null && !aborted) {
                end = take() instanceof ReplyEnd last ? last : null;
            }
        }

        private boolean hasMore() throws IOException {
            while (!current.hasRemaining() && end == null) {
                ReplyPiece next = take();
                if (next instanceof ReplyBytes more) {
                    current = more.bytes();
                } else if (next instanceof ReplyEnd last) {
                    end = last;
                }
            }
            if (end != null && end.failure() != null) {
                throw failureOf(end);
            }
            return current.hasRemaining();
        }
    }
}
