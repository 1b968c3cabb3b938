package io.flinklance.internal.store.s3;

import io.flinklance.internal.store.http.HttpReply;
import io.flinklance.internal.store.http.HttpTransport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpFullResponse;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.SdkHttpResponse;

/**
 * Carries the SDK's requests. The SDK knows bodies only as streams, which would cost two copies of each byte, so the
 * caller's own buffer passes it by in a local of the thread.
 */
record S3Transport(HttpTransport http) implements SdkHttpClient {
    /** Bytes of an object, to be sent or to be filled from {@code position} on. */
    private record ObjectBytes(long position, ByteBuffer buffer) {}

    private static final ThreadLocal<ObjectBytes> BYTES = new ThreadLocal<>();

    /** Makes a call of the SDK whose put has these bytes as its body. */
    static <T> T sending(ByteBuffer body, Supplier<T> call) {
        return with(new ObjectBytes(0, body), call);
    }

    /** Makes a call of the SDK whose request for a range fills the target, and has an empty body for the SDK. */
    static <T> T filling(long position, ByteBuffer target, Supplier<T> call) {
        return with(new ObjectBytes(position, target), call);
    }

    private static <T> T with(ObjectBytes bytes, Supplier<T> call) {
        BYTES.set(bytes);
        try {
            return call.get();
        } finally {
            BYTES.remove();
        }
    }

    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest prepared) {
        return new ExecutableHttpRequest() {
            @Override
            public HttpExecuteResponse call() throws IOException {
                return response(send(
                        prepared.httpRequest(), prepared.contentStreamProvider().orElse(null)));
            }

            /** The SDK's timer interrupts the caller as well, which ends the request. */
            @Override
            public void abort() {}
        };
    }

    /** Within one call the SDK may also ask for a session or a region. Neither is a put, and neither has a range. */
    private HttpReply send(SdkHttpRequest request, @Nullable ContentStreamProvider content) throws IOException {
        Map<String, String> headers = new LinkedHashMap<>();
        request.forEachHeader((name, values) -> headers.put(name, String.join(",", values)));
        String method = request.method().name();
        ObjectBytes own = BYTES.get();
        if (own != null && headers.containsKey("Range")) {
            ByteBuffer piece = own.buffer().slice();
            HttpReply reply = http.send(method, request.getUri(), headers, null, piece);
            if (reply.succeeded()) {
                reply.requireRange(own.position(), piece.capacity(), piece.position());
                own.buffer().position(own.buffer().limit());
            }
            return reply;
        }
        ByteBuffer body = own != null && request.method() == SdkHttpMethod.PUT ? own.buffer() : read(content);
        return http.send(method, request.getUri(), headers, body, null);
    }

    private static @Nullable ByteBuffer read(@Nullable ContentStreamProvider content) throws IOException {
        if (content == null) {
            return null;
        }
        try (InputStream stream = content.newStream()) {
            return ByteBuffer.wrap(stream.readAllBytes());
        }
    }

    private static HttpExecuteResponse response(HttpReply reply) {
        SdkHttpFullResponse.Builder head = SdkHttpResponse.builder().statusCode(reply.status());
        reply.headers().forEach(head::putHeader);
        return HttpExecuteResponse.builder()
                .response(head.build())
                .responseBody(AbortableInputStream.create(new ByteArrayInputStream(reply.body())))
                .build();
    }

    @Override
    public String clientName() {
        return "Apache5Async";
    }

    @Override
    public void close() {
        http.close();
    }
}
