package io.flinklance.internal.store.s3;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.RandomAccessObject;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;

/** Reads ranges of an S3 object. A long range is fetched in pieces, since one connection is slow. */
record S3Object(S3Connection s3, String key, long size) implements RandomAccessObject {
    static final int PIECE_BYTES = 8 << 20;
    private static final int COPY_BYTES = 64 << 10;

    static byte[] readAll(S3Connection s3, String key) {
        return s3.call(
                "read",
                key,
                client -> client.getObject(request(s3, key).build(), (response, body) -> {
                    byte[] data = new byte[Math.toIntExact(response.contentLength())];
                    fill(ByteBuffer.wrap(data), body);
                    return data;
                }));
    }

    @Override
    public void read(long position, ByteBuffer target) {
        if (target.remaining() > PIECE_BYTES) {
            S3Connection.await(readAsync(position, target));
        } else if (target.hasRemaining()) {
            fetch(position, target.slice());
            target.position(target.limit());
        }
    }

    @Override
    public CompletableFuture<Void> readAsync(long position, ByteBuffer target) {
        List<Runnable> pieces = new ArrayList<>();
        for (long start = position; target.hasRemaining(); start += PIECE_BYTES) {
            long pieceStart = start;
            ByteBuffer piece = target.slice(target.position(), Math.min(PIECE_BYTES, target.remaining()));
            target.position(target.position() + piece.remaining());
            pieces.add(() -> fetch(pieceStart, piece));
        }
        return s3.allInBackground(pieces);
    }

    @Override
    public void close() {}

    private void fetch(long position, ByteBuffer piece) {
        int length = piece.remaining();
        if (position < 0 || position > size - length) {
            throw Keys.truncated(s3.describe(key), position, length);
        }
        GetObjectRequest request = request(s3, key)
                .range("bytes=" + position + "-" + (position + length - 1))
                .build();
        long sent;
        try {
            sent = s3.call(
                    "read",
                    key,
                    client -> client.getObject(request, (response, body) -> {
                        if (response.contentLength() == length) {
                            fill(piece.duplicate(), body);
                        } else {
                            body.abort();
                        }
                        return response.contentLength();
                    }));
        } catch (StorageException e) {
            throw S3Connection.hasStatus(e, 416) ? Keys.truncated(s3.describe(key), position, length) : e;
        }
        if (sent != length) {
            throw sent < length
                    ? Keys.truncated(s3.describe(key), position, length)
                    : new StorageException("Cannot read " + s3.describe(key) + ": the server ignores byte ranges");
        }
    }

    private static GetObjectRequest.Builder request(S3Connection s3, String key) {
        return GetObjectRequest.builder().bucket(s3.bucket()).key(s3.objectKey(key));
    }

    private static void fill(ByteBuffer target, InputStream body) {
        byte[] chunk = new byte[Math.min(COPY_BYTES, target.remaining())];
        try {
            while (target.hasRemaining()) {
                int count = body.read(chunk, 0, Math.min(chunk.length, target.remaining()));
                if (count < 0) {
                    throw new EOFException(target.remaining() + " bytes are missing");
                }
                target.put(chunk, 0, count);
            }
        } catch (IOException e) {
            throw RetryableException.create("The connection broke during the response: " + e, e);
        }
    }
}
