package io.flinklance.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.ObjectWriter;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.internal.store.SubStore;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every store must do. */
public abstract class ObjectStoreContract {
    protected ObjectStore store;

    protected abstract ObjectStore newStore();

    public static byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    @BeforeEach
    void openStore() {
        store = newStore();
    }

    @AfterEach
    void closeStore() {
        if (store != null) {
            store.close();
        }
    }

    @Test
    void replacesAndDeletesAnObjectWithAnAwkwardName() {
        String key = "a b/c+d%20=e.bin";
        store.put(key, randomBytes(9));
        store.put(key, randomBytes(5));

        assertThat(store.get(key)).isEqualTo(randomBytes(5));
        assertThat(store.head(key).orElseThrow().size()).isEqualTo(5);
        assertThat(store.head(key).orElseThrow().modified())
                .isAfter(Instant.now().minusSeconds(300));
        assertThat(store.list("a b")).extracting(ObjectInfo::key).containsExactly(key);

        store.delete(key);
        store.delete(key);
        assertThat(store.head(key)).isEmpty();
    }

    @Test
    void tellsAbsenceFromEmptiness() {
        store.put("empty", new byte[0]);

        assertThat(store.get("empty")).isEmpty();
        assertThat(store.find("absent")).isEmpty();
        assertThat(store.list("absent")).isEmpty();
        assertThat(store.listDirectories("absent")).isEmpty();
        assertThatThrownBy(() -> store.open("absent", 9).read(0, ByteBuffer.allocate(1)))
                .isInstanceOf(ObjectNotFoundException.class)
                .hasMessageContaining(store.describe("absent"));
    }

    @Test
    void exactlyOneOfManyCreatorsWins() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(6);
        try {
            for (int round = 0; round < 5; round++) {
                String key = "race/" + round;
                List<Future<Boolean>> outcomes = threads.invokeAll(IntStream.range(0, 6)
                        .<Callable<Boolean>>mapToObj(writer -> () -> store.putIfAbsent(key, new byte[] {(byte) writer}))
                        .toList());
                int stored = store.get(key)[0];
                for (int writer = 0; writer < 6; writer++) {
                    assertThat(outcomes.get(writer).get()).isEqualTo(writer == stored);
                }
            }
        } finally {
            threads.shutdownNow();
        }
        assertThat(store.listNames("race")).hasSize(5);
    }

    @Test
    void listsDirectChildrenInOrder() {
        List.of("d/c", "d/a", "d/b/deep", "d/e", "dd/x").forEach(key -> store.put(key, new byte[1]));

        assertThat(store.listNames("d")).containsExactly("a", "c", "e");
        assertThat(store.list("d", null, 2)).extracting(ObjectInfo::key).containsExactly("d/a", "d/c");
        assertThat(store.list("d", "a", 1)).extracting(ObjectInfo::key).containsExactly("d/c");
        assertThat(store.listDirectories("")).containsExactly("d", "dd");
        assertThat(ObjectStores.listTree(store, "d")).hasSize(4);
        List<ObjectInfo> shown = new ArrayList<>();
        ObjectStores.forEachInTree(store, "d", Collections.synchronizedList(shown)::add);
        store.forEach("absent", shown::add);
        assertThat(shown).containsExactlyInAnyOrderElementsOf(ObjectStores.listTree(store, "d"));

        ObjectStores.deleteTree(store, "d");
        assertThat(store.listDirectories("")).containsExactly("dd");
    }

    @Test
    void readsRangesIntoHeapAndDirectBuffers() {
        byte[] bytes = randomBytes(700_000);
        try (ObjectWriter writer = store.create("data/f")) {
            writer.write(ByteBuffer.wrap(bytes, 0, 400_000));
            writer.write(ByteBuffer.allocateDirect(300_000)
                    .put(bytes, 400_000, 300_000)
                    .flip());
            assertThat(store.head("data/f")).isEmpty();
            assertThat(writer.finish()).isEqualTo(bytes.length);
        }
        try (RandomAccessObject object = store.open("data/f", 0)) {
            assertThat(object.size()).isEqualTo(bytes.length);
            for (ByteBuffer target : List.of(ByteBuffer.allocate(600_003), ByteBuffer.allocateDirect(600_003))) {
                object.read(17, target.position(3));
                assertThat(target.hasRemaining()).isFalse();
                assertThat(target.position(3).mismatch(ByteBuffer.wrap(bytes, 17, 600_000)))
                        .isEqualTo(-1);
            }
            ByteBuffer tail = ByteBuffer.allocate(10);
            object.read(699_990, tail);
            assertThat(tail.array()).isEqualTo(Arrays.copyOfRange(bytes, 699_990, 700_000));
        }
    }

    @Test
    void aTruncatedObjectIsCorrupt() {
        store.put("short", new byte[10]);
        try (RandomAccessObject object = store.open("short", 100)) {
            for (long position : new long[] {-1, 5, 50, 200}) {
                assertThatThrownBy(() -> object.read(position, ByteBuffer.allocate(8)))
                        .isInstanceOf(CorruptDataException.class)
                        .hasMessageContaining("truncated");
            }
        }
    }

    @Test
    void anUnfinishedObjectLeavesNothing() {
        try (ObjectWriter writer = store.create("data/f")) {
            writer.write(ByteBuffer.allocate(100));
        }
        assertThat(ObjectStores.listTree(store, "")).isEmpty();
    }

    @Test
    void closingAFinishedWriterKeepsItsObject() {
        ObjectWriter writer = store.create("data/f");
        assertThat(writer.finish()).isZero();
        writer.close();
        writer.close();

        assertThat(store.get("data/f")).isEmpty();
    }

    @Test
    @FullSuite
    void aLargeObjectAppearsOnlyWhenFinishedAndKeepsItsBytes() {
        byte[] bytes = randomBytes((17 << 20) + 3);
        try (ObjectWriter kept = store.create("data/kept");
                ObjectWriter dropped = store.create("data/dropped")) {
            kept.write(ByteBuffer.wrap(bytes));
            dropped.write(ByteBuffer.wrap(bytes));
            assertThat(store.head("data/kept")).isEmpty();
            assertThat(kept.finish()).isEqualTo(bytes.length);
        }
        ByteBuffer target = ByteBuffer.allocate(bytes.length - 1);
        try (RandomAccessObject object = store.open("data/kept", 0)) {
            object.read(1, target);
        }
        assertThat(target.flip().mismatch(ByteBuffer.wrap(bytes, 1, bytes.length - 1)))
                .isEqualTo(-1);
        assertThat(store.listNames("data")).containsExactly("kept");
    }

    @Test
    void aLimitedListingStartsAnywhere() {
        List<String> keys = IntStream.range(10, 50).mapToObj(i -> "d/" + i).toList();
        store.overlap().forEach(keys, key -> store.put(key, new byte[1]));

        for (int from : new int[] {1, 20, 39, 40}) {
            assertThat(store.list("d", String.valueOf(9 + from), 18))
                    .extracting(ObjectInfo::key)
                    .isEqualTo(keys.subList(from, Math.min(from + 18, 40)));
        }
        assertThat(store.list("d", null, 1)).extracting(ObjectInfo::key).containsExactly("d/10");
    }

    @Test
    void removesManyObjectsOfWhichSomeAreAbsent() {
        List<String> present = List.of("d/0", "d/299", "d/a b+c&d%20", "d/kept", "dd");
        present.forEach(key -> store.put(key, new byte[1]));
        List<String> doomed = new ArrayList<>(List.of("a b+c&d%20", "0"));
        IntStream.range(0, 300).forEach(i -> doomed.add(String.valueOf(i)));

        store.deleteAll(List.of());
        new SubStore(store, "d").deleteAll(doomed);

        assertThat(ObjectStores.listTree(store, "")).extracting(ObjectInfo::key).containsOnly("d/kept", "dd");
    }

    @Test
    void aKeyCannotLeaveTheStore() {
        assertThatThrownBy(() -> store.get("data/../../other")).hasMessageContaining("leads outside");
        assertThatThrownBy(() -> store.deleteAll(List.of("a", "../other"))).hasMessageContaining("leads outside");
        assertThatThrownBy(() -> store.delete("../other")).hasMessageContaining("leads outside");
    }
}
