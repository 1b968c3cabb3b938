package io.flinklance.internal.store.http;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Set;
import org.apache.hc.core5.http.nio.AsyncEntityProducer;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;

/** Sends a request's body from the caller's array, without a copy of it. */
final class BodySender implements AsyncEntityProducer {
    /** The JDK copies all that it is offered to direct memory, however little of it the socket takes. */
    private static final int PIECE_BYTES = 128 << 10;

    private final ByteBuffer rest;
    private final int length;
    private boolean abandoned;
    private boolean ended;

    BodySender(ByteBuffer body) {
        rest = body.slice();
        length = rest.remaining();
    }

    /** Nothing is read from the array after this, so its owner may fill it anew. */
    synchronized void abandon() {
        abandoned = true;
    }

    synchronized boolean hasEnded() {
        return ended;
    }

    @Override
    public synchronized void produce(DataStreamChannel channel) throws IOException {
        if (abandoned) {
            throw new IOException("The request was given up");
        }
        ByteBuffer piece = rest.slice(rest.position(), Math.min(PIECE_BYTES, rest.remaining()));
        channel.write(piece);
        rest.position(rest.position() + piece.position());
        ended = !rest.hasRemaining();
        if (ended) {
            channel.endStream();
        }
    }

    @Override
    public int available() {
        return Integer.MAX_VALUE;
    }

    @Override
    public long getContentLength() {
        return length;
    }

    @Override
    public @Nullable String getContentType() {
        return null;
    }

    @Override
    public @Nullable String getContentEncoding() {
        return null;
    }

    @Override
    public boolean isChunked() {
        return false;
    }

    @Override
    public Set<String> getTrailerNames() {
        return Set.of();
    }

    /** A proxy may ask for its password, and then needs the body again. */
    @Override
    public boolean isRepeatable() {
        return true;
    }

    @Override
    public void failed(Exception cause) {}

    @Override
    public synchronized void releaseResources() {
        rest.rewind();
    }
}
