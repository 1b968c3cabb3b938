package io.flinklance.internal.store.s3;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Set;
import org.apache.hc.core5.http.nio.AsyncEntityProducer;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.ContentStreamProvider;

/** Feeds a request's body to its connection as fast as that takes it. The body is in memory, so reading never blocks. */
final class S3Upload implements AsyncEntityProducer {
    private static final int CHUNK_BYTES = 128 << 10;

    private final ContentStreamProvider content;
    private final long length;
    private final ByteBuffer chunk;
    private @Nullable InputStream source;
    private long unread;
    private volatile boolean abandoned;

    S3Upload(ContentStreamProvider content, long length) {
        this.content = content;
        this.length = length;
        this.chunk = ByteBuffer.allocate((int) Math.min(length, CHUNK_BYTES));
    }

    /** Makes sure that no more is sent. */
    void abandon() {
        abandoned = true;
    }

    @Override
    public synchronized void produce(DataStreamChannel channel) throws IOException {
        if (abandoned) {
            throw new InterruptedIOException("The upload was abandoned");
        }
        if (source == null) {
            source = content.newStream();
            unread = length;
            chunk.limit(0);
        }
        if (!chunk.hasRemaining() && unread > 0) {
            int count = source.read(chunk.array(), 0, (int) Math.min(chunk.capacity(), unread));
            if (count < 0) {
                throw new EOFException("The body lacks " + unread + " bytes");
            }
            chunk.clear().limit(count);
            unread -= count;
        }
        channel.write(chunk);
        if (!chunk.hasRemaining() && unread == 0) {
            channel.endStream();
        }
    }

    @Override
    public int available() {
        return Integer.MAX_VALUE;
    }

    @Override
    public boolean isRepeatable() {
        return true;
    }

    @Override
    public synchronized void releaseResources() {
        source = null;
    }

    @Override
    public void failed(Exception cause) {}

    @Override
    public long getContentLength() {
        return length;
    }

    /** The SDK has set and signed that header. */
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
}
