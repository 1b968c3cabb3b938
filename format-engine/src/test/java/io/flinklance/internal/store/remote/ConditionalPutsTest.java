package io.flinklance.internal.store.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.s3.MockS3.Reply;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Tables;
import java.io.EOFException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConditionalPutsTest extends RemoteFixture {
    /** Google's server ignores the condition, and Alibaba's rejects it with status 400. */
    @ParameterizedTest
    @CsvSource({"200, ignores", "400, rejects", "501, rejects"})
    void aServerWithoutTheConditionIsRefusedOnEachPathAndKeepsNothing(int status, String verb) {
        server.bucket.put("t/k", BYTE);
        lackCondition(status);
        for (int path = 0; path < 3; path++) {
            try (ObjectStore store = server.open()) {
                ThrowingCallable write = switch (path) {
                    case 0 -> () -> store.putIfAbsent("k", new byte[] {2});
                    case 1 -> () -> write(store, "small", BYTE);
                    default -> () -> write(store, "large", new byte[RemoteWriter.PART_BYTES + 1]);
                };
                // The second time, the verdict is known.
                for (int time = 0; time < 2; time++) {
                    server.take();
                    assertThatThrownBy(write)
                            .isInstanceOf(UnsupportedFeatureException.class)
                            .hasMessageContainingAll(verb + " If-None-Match", "Write to a store with conditional puts");
                }
                assertThat(server.take()).isEmpty();
                assertThat(store.get("k")).isEqualTo(BYTE);
            }
            assertThat(server.bucket.names()).containsExactly("t/k");
            assertThat(server.bucket.unfinishedUploads()).isZero();
        }
    }

    @FullSuite
    @ParameterizedTest
    @CsvSource({"200, flat", "400, flat", "200, auto", "400, auto"})
    void aTableOnSuchAServerIsReadButGetsNoVersionTagOrView(int status, String layout) {
        String columns = Tables.longColumns(2);
        try (TableHandle table = new TableHandle(TableContext.open("s3://bucket/t", server.options()))) {
            Tables.create(table, layout, columns, Tables.longs(0, 5, 2));
            Tables.append(table, columns, Tables.longs(5, 9, 2));
        }
        List<String> before = commits();
        lackCondition(status);
        for (int path = 0; path < 5; path++) {
            try (TableHandle table = new TableHandle(TableContext.open("s3://bucket/t", server.options()))) {
                ThrowingCallable write = switch (path) {
                    case 0 -> () -> Tables.append(table, columns, Tables.longs(9, 10, 2));
                    case 1 -> () -> table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
                    case 2 -> () -> table.maintenance().publish("s3://bucket/view");
                    case 3 -> () -> table.maintenance().createTag("tag", 1);
                    default -> () -> table.restore(1);
                };
                assertThatThrownBy(write).as("path " + path).isInstanceOf(UnsupportedFeatureException.class);
                assertThat(Tables.rows(table.latest())).isEqualTo(Tables.longs(0, 9, 2));
            }
            assertThat(commits()).isEqualTo(before);
        }
    }

    @Test
    void aFailureOfTheSecondPutProvesNothing() {
        server.behave(call -> {
            boolean conditional = call.headers.remove("if-none-match") != null;
            return conditional && calls.incrementAndGet() == 2 ? Reply.error(500, "InternalError") : call.serve();
        });
        ObjectStore store = open(Map.of("client_max_retries", "0"));

        assertThatThrownBy(() -> store.putIfAbsent("k", BYTE)).isExactlyInstanceOf(StorageException.class);
        assertThatThrownBy(() -> store.putIfAbsent("k", BYTE)).isInstanceOf(UnsupportedFeatureException.class);
        assertThat(server.bucket.names()).doesNotContain("t/k");
    }

    @Test
    void aRefusalThatPassesIsNotHeldAgainstTheServer() {
        server.behave(call -> calls.incrementAndGet() == 1 ? Reply.error(400, "ExpiredToken") : call.serve());

        assertThat(open().putIfAbsent("k", BYTE)).isTrue();
    }

    @Test
    void aPutWhoseReplyIsLostKnowsItsOwnObjectAndAnothersFromIt() {
        ObjectStore store = open();
        store.putIfAbsent("taken", BYTE);
        server.behave(call -> {
            Reply reply = call.serve();
            if (call.is("CREATE") && calls.incrementAndGet() % 2 == 1) {
                throw new EOFException();
            }
            return reply;
        });

        assertThat(store.putIfAbsent("new", BYTE)).isTrue();
        assertThat(store.putIfAbsent("taken", BYTE)).isFalse();
    }

    @Test
    void theFirstUploadDoesNotWaitForTheTrial() {
        CountDownLatch uploaded = new CountDownLatch(1);
        server.behave(call -> {
            if (call.is("PUT")) {
                uploaded.countDown();
            }
            uploaded.await();
            return call.serve();
        });

        write(open(), "data/f", BYTE);

        assertThat(server.take()).containsExactlyInAnyOrder("PUT", "CREATE", "CREATE", "DELETE");
        assertThat(server.bucket.names()).containsExactly("t/data/f");
    }

    private List<String> commits() {
        return server.bucket.names().stream()
                .filter(name -> name.endsWith(".manifest") || name.contains("/tags/"))
                .toList();
    }

    private void lackCondition(int status) {
        server.behave(call -> call.headers.remove("if-none-match") == null || status == 200
                ? call.serve()
                : Reply.error(status, "NotImplemented"));
    }
}
