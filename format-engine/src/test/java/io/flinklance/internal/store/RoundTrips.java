package io.flinklance.internal.store;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Counts requests in sequence with a logical clock for each thread. A request takes one tick, a task starts at its
 * starter's time, and waiting for it moves the waiter on to its end. No real time enters the count.
 */
final class RoundTrips implements Overlap {
    // Each store counts its own requests.
    @SuppressWarnings("ThreadLocalUsage")
    private final ThreadLocal<Long> clock = ThreadLocal.withInitial(() -> 0L);

    private final AtomicLong latest = new AtomicLong();
    private final Overlap inner;
    private volatile long start;

    RoundTrips(Overlap inner) {
        this.inner = inner;
    }

    void request() {
        clock.set(now() + 1);
        latest.accumulateAndGet(now(), Math::max);
    }

    long longestChain() {
        return latest.get() - start;
    }

    void reset() {
        start = latest.get();
    }

    private long now() {
        return Math.max(start, clock.get());
    }

    @Override
    public <T> Pending<T> start(Supplier<T> task) {
        if (!inner.isParallel()) {
            return inner.start(task);
        }
        long startedAt = now();
        AtomicLong endedAt = new AtomicLong();
        Pending<T> pending = inner.start(() -> {
            long runnersOwn = clock.get();
            clock.set(startedAt);
            try {
                return task.get();
            } finally {
                endedAt.set(clock.get());
                clock.set(runnersOwn);
            }
        });
        return new Pending<>() {
            @Override
            public T get() {
                try {
                    return pending.get();
                } finally {
                    clock.set(Math.max(now(), endedAt.get()));
                }
            }

            @Override
            public void abandon(Consumer<? super T> discard) {
                pending.abandon(discard);
                clock.set(Math.max(now(), endedAt.get()));
            }
        };
    }

    @Override
    public boolean isParallel() {
        return inner.isParallel();
    }

    @Override
    public void close() {
        inner.close();
    }
}
