package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.azure.core.http.HttpClient;
import com.azure.core.http.HttpHeaders;
import com.azure.core.http.HttpRequest;
import com.azure.core.http.HttpResponse;
import com.azure.core.util.BinaryData;
import com.azure.core.util.Context;
import io.flinklance.internal.store.http.HttpReply;
import io.flinklance.internal.store.http.HttpTransport;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Lends the store's connections to the SDK, whose own HTTP clients cannot be closed. */
record SdkTransport(HttpTransport http) implements HttpClient {
    @Override
    public Mono<HttpResponse> send(HttpRequest request) {
        return Mono.fromCallable(() -> sendSync(request, Context.NONE));
    }

    @Override
    public HttpResponse sendSync(HttpRequest request, Context context) {
        BinaryData body = request.getBodyAsBinaryData();
        return new SdkReply(
                request,
                http.send(
                        request.getHttpMethod().name(),
                        URI.create(request.getUrl().toString()),
                        request.getHeaders().toMap(),
                        body == null ? null : body.toByteBuffer(),
                        null));
    }

    /** A reply in the SDK's terms. */
    static final class SdkReply extends HttpResponse {
        private final HttpReply reply;

        SdkReply(HttpRequest request, HttpReply reply) {
            super(request);
            this.reply = reply;
        }

        @Override
        public int getStatusCode() {
            return reply.status();
        }

        @Override
        @SuppressWarnings("deprecation")
        public @Nullable String getHeaderValue(String name) {
            return reply.headers().get(name.toLowerCase(Locale.ROOT));
        }

        @Override
        public HttpHeaders getHeaders() {
            return new HttpHeaders(reply.headers());
        }

        @Override
        public BinaryData getBodyAsBinaryData() {
            return BinaryData.fromBytes(reply.body());
        }

        @Override
        public Flux<ByteBuffer> getBody() {
            return Mono.fromSupplier(() -> ByteBuffer.wrap(reply.body())).flux();
        }

        @Override
        public Mono<byte[]> getBodyAsByteArray() {
            return Mono.just(reply.body());
        }

        @Override
        public Mono<String> getBodyAsString() {
            return getBodyAsString(UTF_8);
        }

        @Override
        public Mono<String> getBodyAsString(Charset charset) {
            return Mono.just(new String(reply.body(), charset));
        }
    }
}
