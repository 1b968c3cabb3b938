package io.flinklance.internal.store.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.testing.Minio;
import io.flinklance.testing.ObjectStoreContract;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpResponse;
import software.amazon.awssdk.services.s3.S3Client;

class S3StoreTest extends ObjectStoreContract {
    private static final int PART_BYTES = 8 << 20;

    private final Wire wire = new Wire();
    private final AtomicInteger calls = new AtomicInteger();

    @Override
    protected ObjectStore newStore() {
        return wire.open(Minio.get().newUri() + "/mes données", Minio.get().options("client_max_retries", "4"));
    }

    @Test
    void anObjectHasOneTagThoughAListingAndAHeadRequestGiveItTwoTimes() {
        store.put("dir/a", randomBytes(3));
        String listed = store.list("dir").get(0).tag();
        wire.inject((request, server) -> {
            SdkHttpResponse head = server.call().httpResponse().toBuilder()
                    .putHeader("Last-Modified", "Wed, 01 Jan 2020 00:00:00 GMT")
                    .build();
            return Wire.withBody(head, new byte[0]);
        });
        assertThat(store.head("dir/a").orElseThrow().tag()).isEqualTo(listed);
        wire.inject((request, server) -> server.call());
        store.put("dir/a", "new".getBytes(StandardCharsets.UTF_8));
        assertThat(store.head("dir/a").orElseThrow().tag()).isNotEqualTo(listed);
    }

    @Test
    void aLargeObjectMovesInPartsAndSurvivesALostCompletion() {
        store.putIfAbsent("proven", new byte[1]);
        byte[] bytes = randomBytes(2 * PART_BYTES + 5);
        wire.inject((request, server) -> {
            HttpExecuteResponse answer = server.call();
            if (request.method() == SdkHttpMethod.POST && calls.incrementAndGet() == 2) {
                throw new IOException("reply lost");
            }
            return answer;
        });
        try (ObjectWriter writer = store.create("big")) {
            wire.take();
            writer.write(ByteBuffer.wrap(bytes));
            writer.finish();
        }
        assertThat(wire.take()).startsWith("POST", "PUT", "PUT", "PUT", "POST", "POST");

        ByteBuffer target = ByteBuffer.allocate(bytes.length);
        try (RandomAccessObject object = store.open("big", bytes.length)) {
            object.read(0, target);
        }
        assertThat(Arrays.mismatch(target.array(), bytes)).isEqualTo(-1);
        assertThat(wire.take()).containsExactly("GET", "GET", "GET");
    }

    @Test
    void anInterruptedUploadIsAborted() {
        store.putIfAbsent("proven", new byte[1]);
        Semaphore partSent = new Semaphore(0);
        wire.inject((request, server) -> {
            HttpExecuteResponse answer = server.call();
            partSent.release(request.method() == SdkHttpMethod.PUT ? 1 : 0);
            return answer;
        });
        try (ObjectWriter writer = store.create("big")) {
            wire.take();
            writer.write(ByteBuffer.allocate(PART_BYTES + 1));
            partSent.acquireUninterruptibly();
            Thread.currentThread().interrupt();
        }
        assertThat(Thread.interrupted()).isTrue();
        assertThat(wire.take()).containsExactly("POST", "PUT", "DELETE");
    }

    @Test
    void aBucketWithObjectLockTakesPutsAndParts() {
        S3Settings settings = new S3Settings(Minio.get().options());
        try (SdkHttpClient http = settings.newTransport();
                S3Client admin = settings.newClient(http)) {
            admin.createBucket(request -> request.bucket("locked").objectLockEnabledForBucket(true));
            admin.putObjectLockConfiguration(request -> request.bucket("locked")
                    .objectLockConfiguration(lock -> lock.objectLockEnabled("Enabled")
                            .rule(rule -> rule.defaultRetention(
                                    retention -> retention.mode("GOVERNANCE").days(1)))));
        }
        try (ObjectStore locked = ObjectStores.open("s3://locked/t", Minio.get().options());
                ObjectWriter writer = locked.create("large")) {
            writer.write(ByteBuffer.allocate(PART_BYTES + 1));
            writer.finish();
            locked.put("a", new byte[1]);
            assertThat(locked.putIfAbsent("b", new byte[1])).isTrue();
            assertThat(locked.putIfAbsent("b", new byte[1])).isFalse();
            locked.deleteAll(List.of("a", "b"));

            assertThat(locked.listNames("")).containsExactly("large");
        }
    }

    /** The server checks a CRC32 and refuses a wrong one, after which the body would be sent again with MD5. */
    @Test
    void theCheapChecksumIsTakenAtOnceAndGuardsTheBody() {
        byte[] bytes = randomBytes(1 << 20);
        store.put("k", bytes);
        assertThat(wire.take()).containsExactly("PUT");

        wire.inject((request, server) -> {
            bytes[0]++;
            return server.call();
        });
        assertThatThrownBy(() -> store.put("k", bytes)).hasMessageContaining("400");
        wire.inject((request, server) -> server.call());
        assertThat(Arrays.mismatch(store.get("k"), randomBytes(1 << 20))).isEqualTo(-1);
    }

    @Test
    void listsPastTheFirstPage() {
        List<String> names =
                IntStream.range(1000, 2003).mapToObj(String::valueOf).toList();
        store.overlap().forEach(names, name -> store.put("d/" + name, new byte[0]));
        wire.take();

        assertThat(store.listNames("d")).isEqualTo(names);
        assertThat(wire.take()).containsExactly("LIST", "LIST");
        assertThat(store.list("d", "1500", 2)).hasSize(2);
        assertThat(wire.take()).containsExactly("LIST");

        store.deleteAll(names.stream().map(name -> "d/" + name).toList());
        assertThat(wire.take()).containsExactly("POST", "POST", "POST", "POST", "POST");
        assertThat(store.listNames("d")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {409, 500, 503})
    void passingTroubleIsRetried(int status) {
        wire.inject((request, server) -> calls.incrementAndGet() == 1 ? Wire.status(status) : server.call());

        store.put("k", new byte[] {1});

        assertThat(wire.take()).containsExactly("PUT", "PUT");
        assertThat(store.get("k")).containsExactly(1);
    }

    @Test
    void aResponseCutShortIsFetchedAgain() {
        store.put("k", randomBytes(100));
        SdkHttpResponse head = SdkHttpResponse.builder()
                .statusCode(200)
                .putHeader("Content-Length", "100")
                .build();
        wire.inject((request, server) ->
                calls.incrementAndGet() % 2 == 1 ? Wire.withBody(head, new byte[40]) : server.call());

        ByteBuffer target = ByteBuffer.allocate(100);
        store.open("k", 100).read(0, target);
        assertThat(target.array()).isEqualTo(randomBytes(100));
        assertThat(store.get("k")).isEqualTo(randomBytes(100));
    }

    @Test
    void aCreateWhoseReplyIsLostKnowsItsOwnObject() {
        store.putIfAbsent("taken", new byte[1]);
        wire.inject((request, server) -> {
            HttpExecuteResponse answer = server.call();
            return answer.httpResponse().isSuccessful() && request.method() == SdkHttpMethod.PUT
                    ? Wire.status(500)
                    : answer;
        });

        assertThat(store.putIfAbsent("new", new byte[1])).isTrue();
        assertThat(store.putIfAbsent("taken", new byte[1])).isFalse();
    }

    @Test
    void aCreateThatCannotBeSettledIsNeitherWonNorLost() {
        store.putIfAbsent("first", new byte[1]);
        wire.inject((request, server) -> request.method() == SdkHttpMethod.PUT ? Wire.status(500) : server.call());

        assertThatThrownBy(() -> store.putIfAbsent("k", new byte[1])).isExactlyInstanceOf(StorageException.class);
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 501})
    void aServerWithoutConditionalWritesIsOnlyRead(int answerToCondition) {
        store.put("k", new byte[] {1});
        wire.inject((request, server) ->
                request.firstMatchingHeader("If-None-Match").isPresent()
                        ? Wire.status(answerToCondition)
                        : server.call());

        assertThatThrownBy(() -> store.putIfAbsent("k", new byte[] {2}))
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContaining("If-None-Match");
        assertThatThrownBy(() -> store.create("data/f")).isInstanceOf(UnsupportedFeatureException.class);
        assertThat(store.get("k")).containsExactly(1);
    }

    @Test
    void aDynamoDbTableIsOnlyRead() {
        store.put("k", new byte[] {1});
        String uri = store.uri().replace("s3:", "s3+ddb:") + "?ddbTableName=commits";
        try (ObjectStore other = ObjectStores.open(uri, Minio.get().options())) {
            assertThat(other.get("k")).containsExactly(1);
            assertThatThrownBy(() -> other.putIfAbsent("new", new byte[1])).hasMessageContaining("DynamoDB");
            assertThatThrownBy(() -> other.delete("k")).hasMessageContaining("DynamoDB");
        }
    }

    @Test
    void refusedAccessAndAMissingBucketAreNotAnEmptyTable() {
        Map<String, String> wrong = Minio.get().options("aws_secret_access_key", "wrong-secret");
        try (ObjectStore refused = ObjectStores.open(store.uri(), wrong);
                ObjectStore missing =
                        ObjectStores.open("s3://no-such-bucket/t", Minio.get().options())) {
            StringWriter trace = new StringWriter();
            catchThrowable(() -> refused.list("_versions")).printStackTrace(new PrintWriter(trace));
            assertThat(trace.toString()).contains("Check the credentials").doesNotContain("wrong-secret");
            assertThatThrownBy(() -> refused.head("k")).isExactlyInstanceOf(StorageException.class);
            assertThatThrownBy(() -> missing.list("_versions")).hasMessageContaining("'no-such-bucket' does not exist");
        }
    }

    @Test
    void withoutKeysTheStandardChainIsUsed() {
        store.put("k", new byte[] {1});
        Map<String, String> options = new HashMap<>(Minio.get().options());
        // System properties come first in the chain, so nothing further along it is asked.
        System.setProperty("aws.accessKeyId", options.remove("aws_access_key_id"));
        System.setProperty("aws.secretAccessKey", options.remove("aws_secret_access_key"));
        try (ObjectStore other = ObjectStores.open(store.uri(), options)) {
            assertThat(other.get("k")).containsExactly(1);
        } finally {
            System.clearProperty("aws.accessKeyId");
            System.clearProperty("aws.secretAccessKey");
        }
    }
}
