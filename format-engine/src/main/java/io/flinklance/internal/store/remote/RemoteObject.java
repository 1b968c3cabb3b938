package io.flinklance.internal.store.remote;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Keys;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.internal.store.remote.RequestFailure.Reason;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** Reads ranges of an object. A long range is fetched in pieces, since one connection is slow. */
record RemoteObject(RemoteRequests requests, String key, long size) implements RandomAccessObject {
    static final int PIECE_BYTES = 8 << 20;

    @Override
    public void read(long position, ByteBuffer target) {
        int length = target.remaining();
        if (length == 0) {
            return;
        }
        if (position < 0 || position > size - length) {
            throw Keys.truncated(requests.describe(key), position, length);
        }
        ByteBuffer whole = target.slice();
        if (length <= PIECE_BYTES) {
            fetch(position, whole);
        } else {
            requests.overlap()
                    .forEach(
                            IntStream.rangeClosed(0, (length - 1) / PIECE_BYTES)
                                    .mapToObj(piece -> piece * PIECE_BYTES)
                                    .toList(),
                            from -> fetch(position + from, whole.slice(from, Math.min(PIECE_BYTES, length - from))));
        }
        target.position(target.limit());
    }

    @Override
    public void close() {}

    private void fetch(long position, ByteBuffer piece) {
        try {
            requests.run("read", key, (bucket, name) -> bucket.read(name, position, piece.duplicate()));
        } catch (StorageException e) {
            throw RequestFailure.caused(e, Reason.OUT_OF_RANGE)
                    ? Keys.truncated(requests.describe(key), position, piece.remaining())
                    : e;
        }
    }
}
