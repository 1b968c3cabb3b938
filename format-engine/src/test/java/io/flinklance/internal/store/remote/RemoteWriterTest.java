package io.flinklance.internal.store.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.s3.MockS3.Reply;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.ObjectStoreContract;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@FullSuite
class RemoteWriterTest extends RemoteFixture {
    private static final int PART = RemoteWriter.PART_BYTES;

    @Test
    void severalPartsAreUnderWayTogetherAndSoAreThePiecesOfARead() {
        byte[] bytes = ObjectStoreContract.randomBytes(3 * PART + 5);
        CyclicBarrier together = new CyclicBarrier(4);
        server.behave(call -> {
            if (call.is("PART") || call.is("GET")) {
                together.await();
            }
            return call.serve();
        });
        Semaphore budget = new Semaphore(3 * PART);
        ObjectStore store = open(server.settings(), Map.of(), budget);

        write(store, "f", bytes);
        ByteBuffer target = ByteBuffer.allocateDirect(bytes.length);
        store.open("f", bytes.length).read(0, target);

        assertThat(target.flip().mismatch(ByteBuffer.wrap(bytes))).isEqualTo(-1);
        assertThat(budget.availablePermits()).isEqualTo(3 * PART);
    }

    @Test
    void aWriterGoesOnWhileAStalledOneHoldsTheWholeBudget() throws Exception {
        CountDownLatch released = new CountDownLatch(1);
        server.behave(call -> {
            if (call.is("PART") && call.name().equals("t/stalled")) {
                released.await();
            }
            return call.serve();
        });
        Semaphore budget = new Semaphore(PART);
        ObjectStore store = open(server.settings(), Map.of(), budget);
        byte[] bytes = ObjectStoreContract.randomBytes(2 * PART + 1);
        try (ObjectWriter stalled = store.create("stalled")) {
            stalled.write(ByteBuffer.wrap(bytes, 0, PART + 1));
            assertThat(budget.availablePermits()).isZero();

            write(store, "other", bytes);

            released.countDown();
            stalled.write(ByteBuffer.wrap(bytes, PART + 1, PART));
            stalled.finish();
        }
        for (String key : List.of("stalled", "other")) {
            assertThat(Arrays.mismatch(store.get(key), bytes)).isEqualTo(-1);
        }
        assertThat(budget.availablePermits()).isEqualTo(PART);
    }

    @ParameterizedTest
    @ValueSource(strings = {"START", "PART", "END"})
    void aFailedUploadLeavesNothingAndReturnsItsBudget(String kind) {
        server.behave(call -> call.is(kind) ? Reply.error(403, "AccessDenied") : call.serve());
        Semaphore budget = new Semaphore(PART);
        ObjectStore store = open(server.settings(), Map.of(), budget);

        assertThatThrownBy(() -> write(store, "f", new byte[PART + 1])).hasMessageContaining("AccessDenied");

        assertThat(server.bucket.names()).isEmpty();
        assertThat(server.bucket.unfinishedUploads()).isZero();
        assertThat(budget.availablePermits()).isEqualTo(PART);
    }

    @Test
    void anotherStoresWriterReusesTheArraysOfSentPartsAndNoneOfTheirBytes() {
        write(open(server.settings(), Map.of(), new Semaphore(0)), "first", new byte[2 * PART]);
        ObjectStore store = open(server.settings(), Map.of(), new Semaphore(0));
        byte[] bytes = ObjectStoreContract.randomBytes(3 * PART + 5);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();

        write(store, "second", bytes);

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(PART);
        assertThat(Arrays.mismatch(store.get("second"), bytes)).isEqualTo(-1);
    }

    @Test
    void anOlderObjectOfTheSameSizeIsNotTakenForALostCompletion() {
        server.bucket.put("t/f", new byte[PART + 1]);
        server.behave(call -> call.is("END") ? Reply.error(404, "NoSuchUpload") : call.serve());

        assertThatThrownBy(() -> write(open(), "f", new byte[PART + 1])).hasMessageContaining("NoSuchUpload");
    }
}
