package io.flinklance.internal.store;

import io.flinklance.StorageException;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes objects whose writer goes on while they are being finished. Such an object is durable only once {@link #await}
 * has returned. After a failure that never happens again, so no result can name a lost object. For one thread.
 */
public final class Uploads implements AutoCloseable {
    /** The objects that are being finished have about this many bytes left to send. */
    private static final long MAX_UNSENT_BYTES = 32 << 20;

    /** A store has sent the rest of a larger object while it was written. */
    private static final long UNSENT_BYTES_OF_ONE = MAX_UNSENT_BYTES / 2;

    private final ObjectStore store;
    private final OverlapWindow finishing;
    private final Set<ObjectWriter> notBegun = ConcurrentHashMap.newKeySet();
    private @Nullable RuntimeException failure;

    public Uploads(ObjectStore store) {
        this.store = store;
        this.finishing = OverlapWindow.ofBytes(store.overlap(), MAX_UNSENT_BYTES);
    }

    /** The writer's {@code finish} waits only for room, and may throw the failure of an earlier object. */
    public ObjectWriter create(String key) {
        return new HandedOver(store.create(key));
    }

    /** Returns once all finished objects are durable. More may be made afterwards. */
    public void await() {
        unlessFailed(finishing::finish);
    }

    private void unlessFailed(Runnable step) {
        if (failure != null) {
            throw new StorageException("An earlier file could not be written: " + failure.getMessage(), failure);
        }
        try {
            step.run();
        } catch (RuntimeException e) {
            failure = e;
            throw e;
        }
    }

    /** Waits for the objects that are being sent, and discards those that are still waiting. */
    @Override
    public void close() {
        finishing.close();
        notBegun.forEach(ObjectWriter::close);
        notBegun.clear();
    }

    private final class HandedOver implements ObjectWriter {
        private final ObjectWriter writer;
        private long size;
        private boolean finished;

        HandedOver(ObjectWriter writer) {
            this.writer = writer;
        }

        @Override
        public void write(ByteBuffer data) {
            size += data.remaining();
            writer.write(data);
        }

        @Override
        public long finish() {
            finished = true;
            notBegun.add(writer);
            unlessFailed(() -> finishing.add(Math.min(size, UNSENT_BYTES_OF_ONE), () -> {
                notBegun.remove(writer);
                try (writer) {
                    writer.finish();
                }
            }));
            return size;
        }

        @Override
        public void close() {
            if (!finished) {
                writer.close();
            }
        }
    }
}
