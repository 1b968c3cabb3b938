package io.flinklance.azure.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.azure.internal.MockServer.Answer;
import io.flinklance.azure.internal.MockServer.Script;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.internal.store.http.HttpTransport;
import io.flinklance.testing.CapturedLog;
import io.flinklance.testing.ObjectStoreContract;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The client against a server that misbehaves. */
class AzureFaultTest {
    /** More than the sockets' buffers hold, so that sending it waits for the server to read. */
    private static final int LARGE = 24 << 20;

    private static final byte[] DATA = "0123456789".getBytes(UTF_8);

    private final MockServer server = new MockServer();
    private final ObjectStore store = server.open();
    private final Script loseTheReply = call -> {
        server.account.answer(call, call.body());
        call.hangUp("");
    };

    @AfterEach
    void close() throws IOException {
        store.close();
        server.close();
    }

    @ParameterizedTest
    @CsvSource({"409, BlobAlreadyExists", "409, PathAlreadyExists", "412, ConditionNotMet"})
    void eachWayToSayThatABlobExistsIsALostRace(int status, String code) {
        assertThat(store.putIfAbsent("v", DATA)).isTrue();
        server.next(call -> call.fail(status, code));

        assertThat(store.putIfAbsent("v", new byte[1])).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"409, ContainerBeingDeleted", "412, LeaseIdMissing"})
    void anotherConflictIsNoLostRace(int status, String code) {
        store.putIfAbsent("first", DATA);
        server.next(call -> call.fail(status, code));

        assertThatThrownBy(() -> store.putIfAbsent("v", DATA)).hasMessageContainingAll("az://lake/t/v", code);
    }

    @Test
    void afterALostReplyTheStoredIdSaysWhoWon() {
        store.putIfAbsent("theirs", DATA);

        server.next(loseTheReply);
        assertThat(store.putIfAbsent("ours", DATA)).isTrue();
        server.next(loseTheReply);
        assertThat(store.putIfAbsent("theirs", DATA)).isFalse();
    }

    @Test
    void aServerThatIgnoresTheConditionIsNotWrittenTo() {
        for (int i = 0; i < 2; i++) {
            server.next(call -> {
                call.headers.remove("if-none-match");
                call.send(server.account.answer(call, call.body()));
            });
        }

        assertThatThrownBy(() -> store.putIfAbsent("v", DATA)).isInstanceOf(UnsupportedFeatureException.class);
        assertThat(store.head("v")).isEmpty();
    }

    @Test
    void anUploadInBlocksSurvivesTheLossOfEachReply() {
        byte[] data = ObjectStoreContract.randomBytes(17 << 20);
        store.putIfAbsent("first", DATA);
        server.calls.clear();
        IntStream.range(0, 3).forEach(block -> server.next(loseTheReply));
        IntStream.range(0, 3)
                .forEach(block -> server.next(call -> call.send(server.account.answer(call, call.body()))));
        server.next(loseTheReply);

        try (ObjectWriter writer = store.create("file")) {
            writer.write(ByteBuffer.wrap(data));
            writer.finish();
        }

        assertThat(server.calls.stream().map(call -> call.query.get("comp")))
                .containsExactly("block", "block", "block", "block", "block", "block", "blocklist", "blocklist");
        assertThat(ByteBuffer.wrap(store.get("file")).mismatch(ByteBuffer.wrap(data)))
                .isEqualTo(-1);
    }

    @Test
    void anUploadThatStallsEndsAtTheTimeout() {
        server.next(call -> server.stall());

        try (ObjectStore impatient = server.open("timeout", "200ms", "client_max_retries", "0")) {
            assertThatThrownBy(() -> impatient.put("file", new byte[LARGE]))
                    .isInstanceOf(StorageException.class)
                    .hasMessageContaining("no byte moved within storage.timeout");
        }
    }

    @Test
    void anUploadThatStallsEndsAtAnInterrupt() throws InterruptedException {
        CountDownLatch stalled = new CountDownLatch(1);
        server.next(call -> {
            stalled.countDown();
            server.stall();
        });
        AtomicReference<Throwable> failure = new AtomicReference<>();
        AtomicBoolean stillInterrupted = new AtomicBoolean();
        try (ObjectStore patient = server.open("timeout", "9999s")) {
            Thread writer = new Thread(() -> {
                failure.set(catchThrowable(() -> patient.put("file", new byte[LARGE])));
                stillInterrupted.set(Thread.currentThread().isInterrupted());
            });
            writer.start();
            stalled.await();

            writer.interrupt();
            writer.join();

            assertThat(failure.get()).hasMessageContaining("interrupted");
            assertThat(stillInterrupted).isTrue();
            assertThat(patient.head("file")).isEmpty();
        }
    }

    @Test
    void aRefusalIsReadBeforeTheUploadEnds() {
        server.next(call -> {
            call.send(Answer.error(403, "AuthorizationPermissionMismatch"));
            server.stall();
        });

        assertThatThrownBy(() -> store.put("file", new byte[LARGE]))
                .hasMessageContainingAll("access was refused", "403 AuthorizationPermissionMismatch");
        assertThat(server.calls).hasSize(1);
    }

    @Test
    void afterABrokenUploadTheServerIsAskedFirstUntilOneSucceeds() {
        server.next(call -> call.hangUp(""));
        server.next(call -> call.hangUp("HTTP/1.1 403 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"));

        assertThatThrownBy(() -> store.put("file", new byte[LARGE])).hasMessageContaining("access was refused");
        store.put("file", DATA);
        store.put("file", DATA);

        assertThat(server.calls.stream().map(call -> call.headers.containsKey("expect")))
                .containsExactly(false, true, true, false);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "HTTP/1.1 206 OK\r\nContent-Le",
                "HTTP/1.1 206 OK\r\nContent-Length: 10\r\n\r\n<Enum",
                "HTTP/1.1 206 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n<Enum\r\n",
                "HTTP/1.1 206 OK\r\n\r\n<Enum"
            })
    void aCutReplyIsAskedForAgain(String cut) {
        store.put("file", DATA);
        ByteBuffer target = ByteBuffer.allocateDirect(10);

        server.next(call -> call.hangUp(cut));
        assertThat(store.get("file")).isEqualTo(DATA);
        server.next(call -> call.hangUp(cut));
        assertThat(store.list("")).extracting(ObjectInfo::key).containsExactly("file");
        server.next(call -> call.hangUp(cut));
        try (RandomAccessObject file = store.open("file", 10)) {
            file.read(0, target);
        }

        assertThat(target.flip()).isEqualTo(ByteBuffer.wrap(DATA));
        assertThat(server.calls).hasSize(7);
    }

    @Test
    void aReplyInChunksIsWhole() {
        server.next(call ->
                call.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"));

        assertThat(store.get("file")).asString(UTF_8).isEqualTo("abc");
    }

    @ParameterizedTest
    @CsvSource({"0, 4", "2, 10"})
    void aServerThatIgnoresRangesIsFoundOut(int position, int length) {
        server.next(call -> call.send(new Answer(200, Map.of(), DATA)));

        try (RandomAccessObject file = store.open("file", 20)) {
            assertThatThrownBy(() -> file.read(position, ByteBuffer.allocate(length)))
                    .hasMessageContaining("ignores byte ranges");
        }
    }

    @Test
    void aListingGoesOnPastAnEmptyPage() {
        store.put("file", DATA);
        byte[] empty = "<EnumerationResults><Blobs/><NextMarker>t/f</NextMarker></EnumerationResults>".getBytes(UTF_8);
        server.next(call -> call.send(new Answer(200, Map.of(), empty)));

        assertThat(store.list("", null, 1)).extracting(ObjectInfo::key).containsExactly("file");
    }

    @ParameterizedTest
    @CsvSource({
        "404, ContainerNotFound, the container 'lake' does not exist",
        "404, ResourceNotFound, no such account",
        "404, '', no such account",
        "400, InvalidResourceName, does not allow this name",
        "403, AuthenticationFailed, storage.account_key must be a current key of the account 'mock'"
    })
    void whatCannotBeReadIsNeverTakenForAbsent(int status, String code, String advice) {
        List<Runnable> requests =
                List.of(() -> store.find("a"), () -> store.head("a"), () -> store.list(""), () -> store.delete("a"));
        for (Runnable request : requests) {
            server.next(call -> call.fail(status, code));
            assertThatThrownBy(request::run)
                    .isInstanceOf(StorageException.class)
                    .isNotInstanceOf(ObjectNotFoundException.class)
                    .hasMessageContaining(advice);
        }
    }

    @Test
    void aWebServerAtTheEndpointIsNotTakenForABusyAccount() {
        server.next(call -> call.send(new Answer(200, Map.of(), "<!DOCTYPE html><p>Welcome".getBytes(UTF_8))));

        try (ObjectStore once = server.open("client_max_retries", "0")) {
            assertThatThrownBy(() -> once.list("")).hasMessageContaining("check storage.endpoint");
        }
    }

    @Test
    void anUnknownHostPointsToTheAccountsName() {
        assertThat(AzureClient.withAdvice(
                        HttpTransport.explain(new UnknownHostException(), "lkae.blob.core.windows.net", false)))
                .hasMessageContainingAll("lkae.blob.core.windows.net", "storage.account_name");
    }

    @ParameterizedTest
    @CsvSource({"sas_token, sv=1&sig=hunter22", "bearer_token, hunter22", "account_key, hunter22"})
    void noFailureShowsASecret(String option, String value) throws IOException {
        Map<String, String> options = server.options("client_max_retries", "0", "timeout", "2s");
        options.remove("account_key");
        options.put(option, value);
        Script quoteTheRequest = call -> call.send(new Answer(
                403, Map.of(), ("<Error><Message>" + call.uri + call.headers + "</Message></Error>").getBytes(UTF_8)));
        StringWriter shown = new StringWriter();
        try (CapturedLog log = CapturedLog.start();
                ObjectStore secretive = ObjectStores.open("az://lake/t", options)) {
            for (Script script :
                    List.<Script>of(quoteTheRequest, call -> call.hangUp(""), call -> call.fail(503, ""))) {
                server.next(script);
                catchThrowable(() -> secretive.get("file")).printStackTrace(new PrintWriter(shown));
            }
            server.close();
            catchThrowable(() -> secretive.get("file")).printStackTrace(new PrintWriter(shown));

            assertThat(shown + log.text() + AzureSettings.of(options, Map.of()))
                    .contains("az://lake/t/file")
                    .doesNotContain("hunter22");
        }
    }

    @Test
    void tablesShareConnectionsAndTheLastLeavesNoThread() {
        try (ObjectStore other = ObjectStores.open("az://lake/other", server.options())) {
            store.put("a", DATA);
            other.put("a", DATA);
            store.close();

            assertThat(other.get("a")).isEqualTo(DATA);
            assertThat(server.connections).hasSize(1);
            assertThat(threadNames()).contains(AzureClient.THREAD_NAME);
        }
        assertThat(threadNames()).doesNotContain(AzureClient.THREAD_NAME);
    }

    /** The server answers only when all of them wait. */
    @Test
    void deletesOverlapAndKeepTheirConnections() {
        List<String> keys = IntStream.range(0, 32).mapToObj(Integer::toString).toList();
        for (int round = 0; round < 2; round++) {
            CountDownLatch waiting = new CountDownLatch(keys.size());
            keys.forEach(key -> server.next(call -> {
                waiting.countDown();
                waiting.await();
                call.fail(404, "BlobNotFound");
            }));
            store.deleteAll(keys);
        }

        assertThat(server.calls).hasSize(64);
        assertThat(server.connections).hasSize(32);
    }

    static List<String> threadNames() {
        return Thread.getAllStackTraces().keySet().stream().map(Thread::getName).toList();
    }
}
