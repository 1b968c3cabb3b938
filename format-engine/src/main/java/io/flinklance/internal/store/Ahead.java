package io.flinklance.internal.store;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The results of a function in the order of its inputs, of which the next few are under way. A failure, also one of the
 * inputs, is thrown at its place in that order. Nothing starts before the first result is asked for. For one thread.
 */
public final class Ahead<T> implements Iterator<T>, AutoCloseable {
    private final Overlap overlap;
    private final int width;
    private final Consumer<? super T> discard;
    private final Deque<Pending<T>> started = new ArrayDeque<>();
    private final Iterator<Supplier<T>> tasks;
    private boolean stopped;

    <A> Ahead(
            Overlap overlap,
            Iterator<A> inputs,
            int width,
            Function<? super A, T> function,
            Consumer<? super T> discard) {
        this.overlap = overlap;
        this.width = Math.max(1, width);
        this.discard = discard;
        this.tasks = new Iterator<>() {
            @Override
            public boolean hasNext() {
                return inputs.hasNext();
            }

            @Override
            public Supplier<T> next() {
                A input = inputs.next();
                return () -> function.apply(input);
            }
        };
    }

    @Override
    public boolean hasNext() {
        return !started.isEmpty() || (!stopped && tasks.hasNext());
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        if (!overlap.isParallel()) {
            return tasks.next().get();
        }
        startUpTo(width);
        return started.removeFirst().get();
    }

    private void startUpTo(int count) {
        try {
            while (!stopped && started.size() < count && tasks.hasNext()) {
                started.add(overlap.start(tasks.next()));
            }
        } catch (RuntimeException inputsFailed) {
            stopped = true;
            started.add(Overlap.NONE.start(() -> {
                throw inputsFailed;
            }));
        }
    }

    /** Drops the results that were not taken. The last go first, since they are the least likely to have begun. */
    @Override
    public void close() {
        stopped = true;
        Pending<T> last = started.pollLast();
        if (last != null) {
            try {
                last.abandon(discard);
            } finally {
                close();
            }
        }
    }
}
