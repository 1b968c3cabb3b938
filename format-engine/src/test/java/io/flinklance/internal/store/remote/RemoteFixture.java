package io.flinklance.internal.store.remote;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.s3.MockS3;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** Stores on a mock of S3, with a clock that only the pauses between attempts move. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class RemoteFixture {
    static final byte[] BYTE = {1};

    final MockS3 server = new MockS3();
    final AtomicInteger calls = new AtomicInteger();
    private final AtomicLong nanos = new AtomicLong();
    private final List<ObjectStore> stores = new ArrayList<>();
    private final RetryClock clock = new RetryClock() {
        @Override
        public long nanos() {
            return nanos.get();
        }

        @Override
        public boolean pause(long pause, CountDownLatch closed) {
            nanos.addAndGet(pause);
            return true;
        }
    };

    @AfterEach
    void closeAll() throws IOException {
        stores.forEach(ObjectStore::close);
        server.close();
    }

    ObjectStore open() {
        return open(Map.of());
    }

    ObjectStore open(Map<String, String> limits) {
        return open(server.settings(), limits, RemoteWriter.BUDGET);
    }

    ObjectStore open(RemoteSettings settings, Map<String, String> limits, Semaphore budget) {
        RemoteLocation location = RemoteLocation.of("s3", "bucket", "t", null);
        stores.add(new RemoteStore(location, settings, RequestLimits.of(limits), clock, budget));
        return stores.get(stores.size() - 1);
    }

    Duration waited() {
        return Duration.ofNanos(nanos.get());
    }

    static void write(ObjectStore store, String key, byte[] bytes) {
        try (ObjectWriter writer = store.create(key)) {
            writer.write(ByteBuffer.wrap(bytes));
            writer.finish();
        }
    }
}
