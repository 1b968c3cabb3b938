package io.flinklance.internal.store.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.s3.MockS3.Reply;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.ObjectStoreContract;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The client against servers that misbehave on the socket. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class S3ClientTest {
    /** The buffers of a socket cannot hide this much. */
    private static final int LARGE = 12 << 20;

    private static final byte[] BYTES = ObjectStoreContract.randomBytes(100);

    private final MockS3 server = new MockS3();
    private final ObjectStore store = server.open();
    private final AtomicInteger calls = new AtomicInteger();

    @AfterEach
    void close() throws IOException {
        store.close();
        server.close();
    }

    @Test
    void anUploadThatNobodyReadsTimesOut() {
        server.behave(MockS3.Call::stall);
        try (ObjectStore impatient = server.open("timeout", "100ms", "client_max_retries", "0")) {
            assertThatThrownBy(() -> impatient.put("k", new byte[LARGE]))
                    .isExactlyInstanceOf(StorageException.class)
                    .hasMessageContaining("no byte moved");
        }
    }

    @Test
    void anUploadThatNobodyReadsEndsWithAnInterrupt() throws Exception {
        interruptStalled("PUT");
    }

    @Test
    @FullSuite
    void partsThatNobodyReadsEndWithAnInterruptThoughTheAbortStallsToo() throws Exception {
        interruptStalled("PART");
    }

    /** A cancelled task of Flink closes its operators with its interrupt cleared. */
    @Test
    @FullSuite
    void closingAWriterDoesNotWaitOutAStalledPart() throws Exception {
        CountDownLatch stalled = new CountDownLatch(1);
        server.behave(call -> {
            if (!call.is("PART")) {
                return call.serve();
            }
            stalled.countDown();
            return call.stall();
        });
        try (ObjectStore patient = server.open("timeout", "1000s");
                ObjectWriter writer = patient.create("k")) {
            writer.write(ByteBuffer.allocate(LARGE));
            stalled.await();
        }

        assertThat(Thread.interrupted()).isFalse();
        assertThat(server.take()).endsWith("ABORT");
        assertThat(server.bucket.unfinishedUploads()).isZero();
    }

    @Test
    void closingTheLastStoreEndsARequestUnderWay() throws Exception {
        CountDownLatch stalled = new CountDownLatch(1);
        server.behave(call -> {
            stalled.countDown();
            return call.stall();
        });
        ObjectStore patient = server.open("timeout", "1000s");
        FutureTask<byte[]> read = new FutureTask<>(() -> patient.get("k"));
        new Thread(read).start();
        stalled.await();

        patient.close();

        assertThatThrownBy(read::get).hasMessageContaining("the store has been closed");
    }

    @ParameterizedTest
    @CsvSource({"400, which may have expired", "403, access was refused", "301, Check storage.region"})
    void aRefusalWithoutABodyIsExplained(int status, String advice) {
        server.behave(call -> new Reply(status, Map.of("x-amz-request-id", "R1"), new byte[0]));

        assertThatThrownBy(() -> store.head("k")).hasMessageContainingAll(advice, status + " to request R1");
    }

    private void interruptStalled(String kind) throws Exception {
        CountDownLatch stalled = new CountDownLatch(kind.equals("PART") ? 2 : 1);
        server.behave(call -> {
            if (call.is("ABORT")) {
                call.serve();
                return call.stall();
            }
            if (!call.is(kind)) {
                return call.serve();
            }
            stalled.countDown();
            return call.stall();
        });
        try (ObjectStore patient = server.open("timeout", "1000s", "connect_timeout", "2s")) {
            FutureTask<Boolean> upload = new FutureTask<>(() -> {
                assertThatThrownBy(() -> upload(patient, kind)).hasMessageContaining("interrupted");
                return Thread.interrupted();
            });
            Thread task = new Thread(upload);
            task.start();
            stalled.await();
            task.interrupt();

            assertThat(upload.get()).isTrue();
        }
        assertThat(server.bucket.unfinishedUploads()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"PUT, 1", "PUT, 12000000", "PART, 12000000"})
    void anErrorThatComesBeforeTheUploadEndsIsShown(String kind, int bytes) {
        server.behave(call -> call.is(kind) ? Reply.error(400, "ExpiredToken") : call.serve());

        assertThatThrownBy(() -> upload(store, kind, bytes))
                .hasMessageContainingAll("ExpiredToken", "Check the credentials", "The mock says no");
    }

    @Test
    void onlyAfterABrokenUploadTheNextAsksFirst() {
        server.behave(call -> {
            int number = calls.incrementAndGet();
            if (number == 2) {
                throw new EOFException();
            }
            return call.headers.containsKey("expect") == (number == 3) ? call.serve() : Reply.error(400, "Wrong");
        });
        List.of("a", "b", "c").forEach(key -> store.put(key, BYTES));

        assertThat(server.bucket.names()).containsExactly("t/a", "t/b", "t/c");
    }

    @Test
    @FullSuite
    void eachOfManyThreadsFindsItsConnectionAgain() throws Exception {
        int width = 128;
        CyclicBarrier together = new CyclicBarrier(width);
        server.behave(call -> {
            together.await();
            return call.serve();
        });
        ExecutorService threads = Executors.newFixedThreadPool(width);
        try {
            Callable<Boolean> request = () -> store.head("k").isEmpty();
            for (int round = 0; round < 3; round++) {
                for (Future<Boolean> absent : threads.invokeAll(Collections.nCopies(width, request))) {
                    assertThat(absent.get()).isTrue();
                }
            }
        } finally {
            threads.shutdownNow();
        }
        assertThat(server.connectionsMade()).isEqualTo(width);
    }

    @ParameterizedTest
    @CsvSource({"0, true", "0, false", "60, true", "60, false", "120, false"})
    void aListingThatIsCutShortIsFetchedAgain(int bytes, boolean withLength) {
        server.bucket.put("t/a", BYTES);
        server.bucket.put("t/b", BYTES);
        server.behave(call -> calls.incrementAndGet() == 1 ? call.serve().cutTo(bytes, withLength) : call.serve());

        assertThat(store.listNames("")).containsExactly("a", "b");
        assertThat(server.take()).containsExactly("LIST", "LIST");
    }

    @ParameterizedTest
    @CsvSource({"0, false", "40, false", "40, true"})
    void aDownloadThatIsCutShortIsFetchedAgain(int bytes, boolean withLength) {
        server.bucket.put("t/k", BYTES);
        server.behave(call -> call.is("GET") && calls.incrementAndGet() % 2 == 1
                ? call.serve().cutTo(bytes, withLength)
                : call.serve());

        assertReadable();
        assertThat(calls).hasValue(4);
    }

    @Test
    void aServerThatNeverSendsALengthCanBeRead() {
        server.bucket.put("t/k", BYTES);
        server.behave(call -> call.is("GET") ? call.serve().cutTo(BYTES.length, false) : call.serve());

        assertReadable();
    }

    @Test
    void aServerThatIgnoresRangesIsNoticed() {
        server.bucket.put("t/k", BYTES);
        server.behave(call -> {
            call.headers.remove("range");
            return call.serve();
        });

        for (int position : new int[] {0, 90}) {
            assertThatThrownBy(() -> store.open("k", 100).read(position, ByteBuffer.allocate(10)))
                    .hasMessageContaining("ignores byte ranges");
        }
    }

    @Test
    @FullSuite
    void whatIsSentCarriesTheChecksumThatObjectLockDemands() {
        server.behave(call -> {
            String digest = Base64.getEncoder()
                    .encodeToString(MessageDigest.getInstance("MD5").digest(call.body()));
            boolean plain = !call.headers.containsKey("x-amz-trailer") && !call.headers.containsKey("content-encoding");
            boolean checked = call.method.equals("PUT") || call.is("BATCH");
            return !checked || (plain && digest.equals(call.headers.get("content-md5")))
                    ? call.serve()
                    : Reply.error(400, "InvalidRequest");
        });
        store.put("a", BYTES);
        store.put("empty", new byte[0]);
        store.putIfAbsent("b", BYTES);
        upload(store, "PART");
        store.deleteAll(List.of("a", "empty"));

        assertThat(server.bucket.names()).containsExactly("t/b", "t/k");
        assertThat(server.take()).endsWith("END", "BATCH");
    }

    @ParameterizedTest
    @CsvSource({"100, content-md5", "300000, x-amz-checksum-crc32"})
    void anUploadHasOneChecksumWhichIsSigned(int bytes, String header) {
        List<Map<String, String>> sent = new CopyOnWriteArrayList<>();
        server.behave(call -> {
            sent.add(call.headers);
            return call.serve();
        });

        store.put("k", new byte[bytes]);

        assertThat(sent).singleElement().satisfies(headers -> {
            assertThat(headers.keySet())
                    .filteredOn(name -> name.matches(".*(md5|checksum).*"))
                    .containsExactly(header);
            assertThat(headers).containsEntry("x-amz-content-sha256", "UNSIGNED-PAYLOAD");
            assertThat(headers.get("authorization")).containsPattern("SignedHeaders=[^,]*" + header);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {400, 501})
    void aServerThatKnowsOnlyMd5IsOfferedNothingElseAgain(int status) {
        server.behave(call -> {
            call.body();
            return call.headers.containsKey("content-md5") ? call.serve() : Reply.error(status, "NotImplemented");
        });

        store.put("a", new byte[300_000]);
        assertThat(server.take()).containsExactly("PUT", "PUT");
        store.put("b", new byte[300_000]);

        assertThat(server.take()).containsExactly("PUT");
        assertThat(server.bucket.names()).containsExactly("t/a", "t/b");
    }

    @Test
    void theNextRequestAlwaysFindsTheConnectionOfTheLast() {
        for (int i = 0; i < 30; i++) {
            store.put("k", BYTES);
            store.get("k");
            store.head("absent");
        }

        assertThat(server.connectionsMade()).isOne();
    }

    @Test
    void anObjectTooLargeForTheHeapFailsAlone() {
        server.bucket.put("t/k", BYTES);
        server.behave(call -> call.name().equals("t/k")
                ? call.serve()
                : Reply.ok("").with("Content-Length", String.valueOf(Integer.MAX_VALUE)));

        assertThatThrownBy(() -> store.get("huge")).hasMessageContaining("do not fit in the heap");
        assertReadable();
    }

    @ParameterizedTest
    @ValueSource(strings = {"NoSuchKey", "NotFound", ""})
    void whatIsAbsentCountsAsRemovedButAnAbsentBucketDoesNot(String code) {
        server.behave(call -> code.isEmpty() ? new Reply(404, Map.of(), new byte[0]) : Reply.error(404, code));
        store.delete("k");
        store.deleteAll(List.of("a", "b"));
        assertThat(server.take()).containsExactly("DELETE", "BATCH", "DELETE", "DELETE");

        server.behave(call -> Reply.error(404, "NoSuchBucket"));
        assertThatThrownBy(() -> store.delete("k")).hasMessageContaining("'bucket' does not exist");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "<Error><Code>InternalError</Code></Error>"})
    @FullSuite
    void anUploadIsNotCompleteBecauseOfItsStatusAlone(String body) {
        server.behave(call -> call.is("END") && calls.incrementAndGet() == 1 ? Reply.ok(body) : call.serve());

        upload(store, "PART");

        assertThat(store.sizeOf("k", 0)).isEqualTo(LARGE);
    }

    @Test
    void aWrongClockIsMadeUpFor() {
        server.behave(call -> call.headers.get("x-amz-date").startsWith("2001")
                ? call.serve()
                : Reply.error(403, "RequestTimeTooSkewed").with("Date", "Fri, 01 Jun 2001 00:00:00 GMT"));

        assertThat(store.find("k")).isEmpty();
        assertThat(server.take()).containsExactly("GET", "GET");
    }

    @Test
    @FullSuite
    void aWriterThatOutlivesItsStoreFailsAndCanBeClosed() {
        try (ObjectWriter writer = store.create("k")) {
            server.behave(call -> call.is("PART") ? Reply.error(403, "AccessDenied") : call.serve());
            writer.write(ByteBuffer.allocate(LARGE));
            assertThatThrownBy(writer::finish).hasMessageContaining("AccessDenied");
            store.close();
        }
        assertThatThrownBy(() -> store.list("")).hasMessageContaining("closed");
    }

    /** The endpoint is a server of its own, so that a request that misses the proxy is seen. */
    @Test
    void theProxyOfTheSystemPropertiesIsUsed() throws IOException {
        Properties before = (Properties) System.getProperties().clone();
        try (MockS3 proxy = new MockS3()) {
            String login = "Basic " + Base64.getEncoder().encodeToString("me:word".getBytes(UTF_8));
            proxy.behave(
                    call -> call.uri.getPort() == server.port() && login.equals(call.headers.get("proxy-authorization"))
                            ? call.serve()
                            : Reply.error(400, "Wrong"));
            System.setProperty("http.proxyHost", "127.0.0.1");
            System.setProperty("http.proxyPort", String.valueOf(proxy.port()));
            System.setProperty("http.proxyUser", "me");
            System.setProperty("http.proxyPassword", "word");
            for (String exempt : List.of("elsewhere", "127.*")) {
                System.setProperty("http.nonProxyHosts", exempt);
                try (ObjectStore other = server.open("timeout", "99s")) {
                    other.put("a b+" + exempt.charAt(0), BYTES);
                }
            }

            assertThat(proxy.bucket.names()).containsExactly("t/a b+e");
            assertThat(server.bucket.names()).containsExactly("t/a b+1");
        } finally {
            System.setProperties(before);
        }
    }

    @Test
    void theProxyForHttpsIsAskedForATunnel() throws IOException {
        Properties before = (Properties) System.getProperties().clone();
        try (MockS3 proxy = new MockS3()) {
            proxy.behave(call -> Reply.error(403, "NoTunnel"));
            System.setProperty("https.proxyHost", "127.0.0.1");
            System.setProperty("https.proxyPort", String.valueOf(proxy.port()));
            System.setProperty("http.nonProxyHosts", "");
            try (ObjectStore other =
                    server.open("endpoint", "https://127.0.0.1:" + server.port(), "client_max_retries", "0")) {
                assertThatThrownBy(() -> other.get("k")).isExactlyInstanceOf(StorageException.class);
            }

            assertThat(proxy.take()).containsExactly("CONNECT");
            assertThat(server.connectionsMade()).isZero();
        } finally {
            System.setProperties(before);
        }
    }

    private void assertReadable() {
        assertThat(store.get("k")).isEqualTo(BYTES);
        ByteBuffer target = ByteBuffer.allocate(BYTES.length);
        store.open("k", BYTES.length).read(0, target);
        assertThat(target.array()).isEqualTo(BYTES);
    }

    private static void upload(ObjectStore store, String kind) {
        upload(store, kind, LARGE);
    }

    private static void upload(ObjectStore store, String kind, int bytes) {
        if (kind.equals("PUT")) {
            store.put("k", new byte[bytes]);
            return;
        }
        try (ObjectWriter writer = store.create("k")) {
            writer.write(ByteBuffer.allocate(bytes));
            writer.finish();
        }
    }
}
