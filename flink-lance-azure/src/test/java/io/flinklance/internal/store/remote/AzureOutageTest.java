package io.flinklance.internal.store.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.azure.internal.MockServer;
import io.flinklance.internal.store.ObjectStore;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class AzureOutageTest {
    private final AtomicLong now = new AtomicLong();
    private final RetryClock clock = new RetryClock() {
        @Override
        public long nanos() {
            return now.get();
        }

        @Override
        public boolean pause(long nanos, CountDownLatch closed) {
            now.addAndGet(nanos);
            return true;
        }
    };

    @Test
    void aCommitRidesOutAMinuteOf503s() throws IOException {
        try (MockServer server = new MockServer();
                ObjectStore store = new RemoteStore(
                        RemoteLocation.of("az", "lake", "t", null),
                        server.settings(),
                        RequestLimits.of(Map.of()),
                        clock,
                        RemoteWriter.BUDGET)) {
            beBusyForAMinute(server);

            assertThat(store.putIfAbsent("v", new byte[3])).isTrue();

            assertThat(Duration.ofNanos(now.get())).isGreaterThan(Duration.ofMinutes(1));
            assertThat(store.get("v")).hasSize(3);
        }
    }

    private void beBusyForAMinute(MockServer server) {
        server.next(call -> {
            if (Duration.ofNanos(now.get()).toMinutes() < 1) {
                beBusyForAMinute(server);
            }
            call.fail(503, "ServerBusy");
        });
    }
}
