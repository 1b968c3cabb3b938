package io.flinklance.internal.store;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The results of a function in the order of its inputs, of which the next few are under way. A failure, also one of the
 * inputs, is thrown at its place in that order. Nothing starts before {@link #next} or {@link #startMore}.
 * For one thread.
 */
public final class Ahead<T> implements Iterator<T>, AutoCloseable {
    private record Step<T>(long bytes, Supplier<T> task) {}

    private record Started<T>(long bytes, Pending<T> task) {}

    private final Overlap overlap;
    private final int width;
    private final long maxBytes;
    private final Consumer<? super T> discard;
    private final Deque<Started<T>> started = new ArrayDeque<>();
    private final Iterator<Step<T>> steps;

    /** This was taken from the inputs, and waits for room. */
    private @Nullable Step<T> waiting;

    private long startedBytes;
    private boolean stopped;

    <A> Ahead(
            Overlap overlap,
            Iterator<A> inputs,
            int width,
            long maxBytes,
            ToLongFunction<? super A> bytesOf,
            Function<? super A, T> function,
            Consumer<? super T> discard) {
        this.overlap = overlap;
        this.width = Math.max(1, width);
        this.maxBytes = maxBytes;
        this.discard = discard;
        this.steps = new Iterator<>() {
            @Override
            public boolean hasNext() {
                return inputs.hasNext();
            }

            @Override
            public Step<T> next() {
                A input = inputs.next();
                return new Step<>(overlap.isParallel() ? bytesOf.applyAsLong(input) : 0, () -> function.apply(input));
            }
        };
    }

    @Override
    public boolean hasNext() {
        return !started.isEmpty() || (!stopped && (waiting != null || steps.hasNext()));
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        if (!overlap.isParallel()) {
            return steps.next().task().get();
        }
        startMore();
        if (started.isEmpty()) {
            Step<T> overTheBound = Objects.requireNonNull(waiting);
            waiting = null;
            return overTheBound.task().get();
        }
        Started<T> first = started.removeFirst();
        startedBytes -= first.bytes();
        return first.task().get();
    }

    /** Starts what there is room for, and waits for nothing. It serves inputs that grow while the consumer is busy. */
    public void startMore() {
        try {
            while (overlap.isParallel() && !stopped && started.size() < width && (waiting != null || steps.hasNext())) {
                Step<T> step = waiting != null ? waiting : steps.next();
                if (step.bytes() > maxBytes - startedBytes) {
                    waiting = step;
                    return;
                }
                waiting = null;
                startedBytes += step.bytes();
                started.add(new Started<>(step.bytes(), overlap.start(step.task())));
            }
        } catch (RuntimeException inputsFailed) {
            stopped = true;
            started.add(new Started<>(0, Overlap.NONE.start(() -> {
                throw inputsFailed;
            })));
        }
    }

    /** Drops the results that were not taken. The last go first, since they are the least likely to have begun. */
    @Override
    public void close() {
        stopped = true;
        Started<T> last = started.pollLast();
        if (last != null) {
            try {
                last.task().abandon(discard);
            } finally {
                close();
            }
        }
    }
}
