package io.flinklance.azure.internal;

import io.flinklance.internal.store.remote.RequestFailure;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.hc.client5.http.async.methods.AbstractBinResponseConsumer;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.util.ByteArrayBuffer;
import org.jspecify.annotations.Nullable;

/** Collects one reply on the HTTP client's thread. */
final class ReplyReceiver extends AbstractBinResponseConsumer<HttpReply> {
    private final Map<String, String> headers = new HashMap<>();
    private final ByteArrayBuffer body = new ByteArrayBuffer(0);
    private @Nullable ByteBuffer target;
    private boolean abandoned;
    private int status;

    /** @param target takes the body of a successful reply */
    ReplyReceiver(@Nullable ByteBuffer target) {
        this.target = target;
    }

    /** Nothing is written to the target after this, so its owner may free it. */
    synchronized void abandon() {
        abandoned = true;
    }

    synchronized boolean hasBegun() {
        return status != 0;
    }

    @Override
    protected synchronized void start(HttpResponse response, @Nullable ContentType type) {
        status = response.getCode();
        for (Header header : response.getHeaders()) {
            headers.put(header.getName().toLowerCase(Locale.ROOT), header.getValue());
        }
        if (status / 100 != 2) {
            target = null;
        }
    }

    @Override
    protected synchronized void data(ByteBuffer piece, boolean last) {
        if (abandoned) {
            piece.position(piece.limit());
        } else if (target == null) {
            if (body.isEmpty()) {
                body.ensureCapacity(Integer.parseInt(headers.getOrDefault("content-length", "0")));
            }
            body.append(piece);
        } else if (piece.remaining() <= target.remaining()) {
            target.put(piece);
        } else {
            throw new RequestFailure(Reason.REFUSED, "the server ignores byte ranges", null);
        }
    }

    @Override
    protected synchronized HttpReply buildResult() {
        return new HttpReply(status, headers, body.isFull() ? body.array() : body.toByteArray());
    }

    @Override
    protected int capacityIncrement() {
        return Integer.MAX_VALUE;
    }

    @Override
    public void releaseResources() {}
}
