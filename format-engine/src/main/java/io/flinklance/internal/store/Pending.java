package io.flinklance.internal.store;

import java.util.function.Consumer;

/**
 * A task that an {@link Overlap} has started, for one owner. Each method returns only once the task has ended or can
 * never begin, so its buffers may then be freed. An interrupt of the waiting thread is passed on to the task, and kept.
 */
public interface Pending<T> extends AutoCloseable {
    /** Returns the task's result, or throws what it threw. */
    T get();

    /**
     * Drops the task, interrupts it if it has been running for seconds, and ignores its failure. A result that {@link
     * #get} has not returned goes to {@code discard}.
     */
    void abandon(Consumer<? super T> discard);

    @Override
    default void close() {
        abandon(result -> {});
    }
}
