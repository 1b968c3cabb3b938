package io.flinklance.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class OverlapTest {
    private final Overlap overlap = Overlap.shared();

    @AfterEach
    void release() {
        overlap.close();
    }

    @Test
    void aLoopHasExactlyItsWidthUnderWayAndKeepsItsOrder() {
        CountDownLatch full = new CountDownLatch(Overlap.WIDTH);
        AtomicInteger running = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();

        List<Integer> results = overlap.map(numbers(200), number -> {
            most.accumulateAndGet(running.incrementAndGet(), Math::max);
            full.countDown();
            await(full);
            running.decrementAndGet();
            return number;
        });

        assertThat(results).isEqualTo(numbers(200));
        assertThat(most).hasValue(Overlap.WIDTH);
    }

    @Test
    void nestedLoopsThatOutnumberTheThreadsEnd() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        AtomicInteger done = new AtomicInteger();

        overlap.forEach(
                numbers(32),
                outer -> overlap.forEach(
                        numbers(32),
                        middle -> overlap.forEach(numbers(8), inner -> {
                            threads.add(Thread.currentThread());
                            done.incrementAndGet();
                        })));

        assertThat(done).hasValue(32 * 32 * 8);
        assertThat(threads).hasSizeLessThanOrEqualTo(OverlapPool.MAX_THREADS + 1);
    }

    @Test
    void theFirstFailureInOrderIsThrownAndEveryOtherResultIsTakenOrDiscarded() {
        CountDownLatch laterFailed = new CountDownLatch(1);
        Set<Integer> open = ConcurrentHashMap.newKeySet();

        assertThatThrownBy(() -> {
                    try (Ahead<Integer> each = overlap.ahead(
                            numbers(1000).iterator(),
                            8,
                            number -> {
                                if (number == 3) {
                                    await(laterFailed);
                                    throw new StorageException("three");
                                }
                                if (number == 5) {
                                    laterFailed.countDown();
                                    throw new StorageException("five");
                                }
                                open.add(number);
                                return number;
                            },
                            open::remove)) {
                        each.forEachRemaining(open::remove);
                    }
                })
                .hasMessage("three");
        assertThat(open).isEmpty();
    }

    @Test
    void aFailureOfTheInputsComesAfterTheResultsBeforeIt() {
        Iterator<Integer> inputs =
                IntStream.range(0, 9).map(number -> 60 / (3 - number)).iterator();
        List<Integer> taken = new ArrayList<>();

        try (Ahead<Integer> each = overlap.ahead(inputs, number -> number)) {
            assertThatThrownBy(() -> each.forEachRemaining(taken::add)).isInstanceOf(ArithmeticException.class);
        }
        assertThat(taken).containsExactly(20, 30, 60);
    }

    @Test
    void anInterruptReachesEveryTaskAndNoneOutlastsTheLoop() throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(4);
        AtomicInteger ended = new AtomicInteger();
        List<Object> seen = new ArrayList<>();
        Thread caller = new Thread(() -> {
            try {
                overlap.forEach(numbers(4), number -> {
                    try {
                        begun.countDown();
                        await(new CountDownLatch(1));
                    } finally {
                        ended.incrementAndGet();
                    }
                });
            } catch (StorageException e) {
                seen.addAll(List.of(ended.get(), Thread.currentThread().isInterrupted()));
            }
        });

        caller.start();
        begun.await();
        caller.interrupt();
        caller.join();

        assertThat(seen).containsExactly(4, true);
    }

    @Test
    void withoutThreadsNothingIsDoneAhead() {
        List<Integer> applied = new ArrayList<>();
        try (Ahead<Boolean> each = Overlap.NONE.ahead(numbers(5).iterator(), applied::add)) {
            each.next();
        }
        assertThat(applied).containsExactly(0);
    }

    @Test
    void aResourceIsSharedByItsKeyAndClosedWithItsLastLease() {
        List<StringBuilder> closed = new ArrayList<>();
        Shared<String, StringBuilder> shared = new Shared<>(closed::add);
        Shared.Lease<StringBuilder> first = shared.lease("a", StringBuilder::new);
        Shared.Lease<StringBuilder> second = shared.lease("a", StringBuilder::new);

        assertThat(second.get()).isSameAs(first.get());
        assertThat(shared.lease("b", StringBuilder::new).get()).isNotSameAs(first.get());
        first.close();
        first.close();
        assertThat(closed).isEmpty();
        second.close();
        assertThat(closed).containsExactly(first.get());
        assertThat(shared.lease("a", StringBuilder::new).get()).isNotSameAs(first.get());
    }

    @Test
    void roundTripsAreTheLongestChainOfRequests(@TempDir Path directory) {
        try (CountingStore store = CountingStore.remote(ObjectStores.open(directory.toString(), Map.of()))) {
            store.head("first");
            store.overlap().forEach(numbers(3 * Overlap.WIDTH), number -> store.head("a" + number));
            assertThat(store.roundTrips()).isEqualTo(4);

            store.reset();
            try (OverlapWindow window = new OverlapWindow(store.overlap(), 4, Long.MAX_VALUE)) {
                numbers(9).forEach(number -> window.add(() -> store.head("b" + number)));
                window.finish();
            }
            assertThat(store.requests()).isEqualTo(9);
            assertThat(store.roundTrips()).isEqualTo(3);
        }
    }

    private static List<Integer> numbers(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    private static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StorageException("interrupted");
        }
    }
}
