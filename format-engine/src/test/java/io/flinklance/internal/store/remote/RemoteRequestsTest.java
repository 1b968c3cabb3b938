package io.flinklance.internal.store.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.s3.MockS3.Reply;
import java.io.EOFException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RemoteRequestsTest extends RemoteFixture {
    @Test
    void aMinuteOfBusyAnswersIsRiddenOutEachTime() {
        ObjectStore store = open();
        for (int minute = 1; minute <= 3; minute++) {
            Duration end = waited().plusMinutes(1);
            server.behave(call -> waited().compareTo(end) < 0 ? Reply.error(503, "SlowDown") : call.serve());
            store.put("k" + minute, BYTE);
            assertThat(server.take()).hasSizeBetween(15, 35);
        }
        assertThat(server.bucket.names()).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource({"unset, , 90", "client_retry_timeout, 20, 20", "client_retry_timeout, 7s, 7"})
    void theTimeForRetriesEnds(String option, String value, int seconds) {
        server.behave(call -> Reply.error(503, "SlowDown"));
        ObjectStore store = open(value == null ? Map.of() : Map.of(option, value));

        assertThatThrownBy(() -> store.get("k")).hasMessageContainingAll("SlowDown", "storage.client_retry_timeout");
        assertThat(waited()).isBetween(Duration.ofSeconds(seconds), Duration.ofSeconds(seconds + 5));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2, 50})
    void aNumberOfRetriesIsKeptToHoweverLongItTakes(int retries) {
        server.behave(call -> Reply.error(500, "InternalError"));
        ObjectStore store = open(Map.of("client_max_retries", String.valueOf(retries)));

        assertThatThrownBy(() -> store.get("k")).isExactlyInstanceOf(StorageException.class);
        assertThat(server.take()).hasSize(retries + 1);
    }

    @Test
    void badCredentialsFailAtOnce() {
        server.behave(call -> Reply.error(403, "InvalidAccessKeyId"));
        ObjectStore store = open();

        assertThatThrownBy(() -> store.list("")).hasMessageContainingAll("Check the credentials", "InvalidAccessKeyId");
        assertThatThrownBy(() -> store.putIfAbsent("k", BYTE))
                .isExactlyInstanceOf(StorageException.class)
                .hasMessageContaining("Check the credentials");
        assertThat(waited()).isZero();
    }

    @Test
    void silenceIsRiddenOutOnlyFromAServerThatHasAnswered() {
        ObjectStore store = open();
        server.behave(call -> {
            if (calls.get() == 0 || (calls.get() == 2 && waited().toSeconds() < 70)) {
                throw new EOFException();
            }
            return call.serve();
        });
        assertThatThrownBy(() -> store.get("k")).hasMessageContaining("check storage.endpoint");
        assertThat(waited()).isLessThan(Duration.ofSeconds(7));

        calls.set(1);
        store.put("k", BYTE);
        calls.set(2);
        assertThat(store.get("k")).isEqualTo(BYTE);
    }

    @Test
    void aWebServerAtTheEndpointFailsSoon() {
        server.behave(call -> Reply.ok("<html><body>Welcome</body></html>"));

        assertThatThrownBy(() -> open().list("")).hasMessageContaining("check storage.endpoint");
        assertThat(waited()).isLessThan(Duration.ofSeconds(7));
    }

    @ParameterizedTest
    @ValueSource(strings = {"closed", "interrupted"})
    void retriesEndWithTheStoreOrTheThread(String cause) throws Exception {
        CountDownLatch refused = new CountDownLatch(1);
        server.behave(call -> {
            refused.countDown();
            return Reply.error(503, "SlowDown");
        });
        // Another store keeps the client open.
        open();
        try (ObjectStore store = server.open("client_retry_timeout", "1000")) {
            FutureTask<byte[]> read = new FutureTask<>(() -> store.get("k"));
            Thread task = new Thread(read);
            task.start();
            refused.await();
            Runnable end = cause.equals("closed") ? store::close : task::interrupt;
            end.run();

            assertThatThrownBy(read::get).hasMessageContaining(cause);
        }
    }
}
