package io.flinklance.internal.store.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedClientTest extends RemoteFixture {
    @Test
    void storesWithEqualSettingsShareTheirConnectionAndTheTrial() {
        try (ObjectStore first = server.open()) {
            first.putIfAbsent("a", BYTE);
            assertThat(server.take()).hasSize(4);
            int connections = server.connectionsMade();
            Map<String, String> respelt = server.options("client_max_retries", "3");
            respelt.put("AWS_REGION", respelt.remove("region"));
            for (int i = 0; i < 20; i++) {
                try (ObjectStore other = ObjectStores.open("s3a://bucket/table" + i, respelt)) {
                    other.putIfAbsent("a", BYTE);
                }
            }
            assertThat(server.take()).hasSize(20).containsOnly("CREATE");
            assertThat(server.connectionsMade()).isLessThanOrEqualTo(connections + 2);

            try (ObjectStore other = ObjectStores.open("s3://another/t", server.options())) {
                other.putIfAbsent("b", BYTE);
            }
            assertThat(server.take()).as("each bucket has its own trial").hasSize(4);
            assertThat(first.get("a")).isEqualTo(BYTE);
        }
    }

    @ParameterizedTest
    @CsvSource({"access_key_id, other", "secret_access_key, other", "session_token, other", "skip_signature, true"})
    void otherCredentialsShareNothing(String option, String value) {
        try (ObjectStore first = server.open();
                ObjectStore second = server.open(option, value)) {
            first.head("k");
            second.head("k");
            assertThat(server.connectionsMade()).isEqualTo(2);
        }
    }

    @Test
    void theLastStoreTakesEveryThreadAndConnectionWithIt() throws InterruptedException {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        ObjectStore first = server.open();
        ObjectStore last = server.open();
        first.overlap().forEach(List.of("a", "b", "c"), key -> first.put(key, BYTE));
        List<Thread> started = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("flink-lance-s3") && !before.contains(thread))
                .toList();
        first.close();
        first.close();
        assertThatThrownBy(() -> first.get("a")).hasMessageContaining("closed");
        assertThat(last.get("a")).isEqualTo(BYTE);
        assertThat(started).isNotEmpty().allMatch(Thread::isAlive);

        // A cancelled task closes its tables while it is interrupted.
        Thread.currentThread().interrupt();
        last.close();
        assertThat(Thread.interrupted()).isTrue();

        for (Thread thread : started) {
            thread.join();
        }
        while (server.connectionsOpen() > 0) {
            Thread.sleep(5);
        }
    }
}
