package io.flinklance.internal.store.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.store.s3.MockS3.Reply;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RemoteDeleteTest extends RemoteFixture {
    @Test
    void batchesAreUnderWayTogetherAlsoThroughASubStore() {
        List<String> keys = fill(3 * Bucket.BATCH_NAMES + 1);
        CyclicBarrier together = new CyclicBarrier(4);
        server.behave(call -> {
            together.await();
            return call.serve();
        });

        new SubStore(open(), "d")
                .deleteAll(keys.stream().map(key -> key.substring(2)).toList());

        assertThat(server.take()).containsExactly("BATCH", "BATCH", "BATCH", "BATCH");
        assertThat(server.bucket.names()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"501, NotImplemented", "400, InvalidArgument", "405, MethodNotAllowed", "403, AccessDenied"})
    void aServerWithoutBatchesIsAskedForOneOnlyOnce(int status, String code) {
        List<String> keys = fill(4);
        server.behave(call -> call.is("BATCH") ? Reply.error(status, code) : call.serve());

        open().deleteAll(keys.subList(0, 2));
        open().deleteAll(keys.subList(2, 4));

        assertThat(server.take()).containsExactly("BATCH", "DELETE", "DELETE", "DELETE", "DELETE");
        assertThat(server.bucket.names()).isEmpty();
    }

    @Test
    void aKeyThatABatchLeavesIsTriedAloneAndNamedIfItStays() {
        ObjectStore store = open();
        server.behave(call -> call.is("BATCH")
                ? server.bucket.deleteAllBut(call, "t/d/1", "InternalError")
                : calls.get() == 0 ? call.serve() : Reply.error(403, "AccessDenied"));
        store.deleteAll(fill(3));
        assertThat(server.take()).containsExactly("BATCH", "DELETE");
        assertThat(server.bucket.names()).isEmpty();

        calls.set(1);
        assertThatThrownBy(() -> store.deleteAll(fill(3))).hasMessageContainingAll("s3://bucket/t/d/1", "AccessDenied");
    }

    @Test
    void anEmptyReplyDoesNotMeanThatAllIsGone() {
        server.behave(call -> call.is("BATCH") ? Reply.ok("") : call.serve());

        open().deleteAll(fill(3));

        assertThat(server.bucket.names()).isEmpty();
    }

    private List<String> fill(int count) {
        List<String> keys = IntStream.range(0, count).mapToObj(i -> "d/" + i).toList();
        keys.forEach(key -> server.bucket.put("t/" + key, BYTE));
        return keys;
    }
}
