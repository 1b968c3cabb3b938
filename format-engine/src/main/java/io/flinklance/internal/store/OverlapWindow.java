package io.flinklance.internal.store;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Runs tasks as they are handed over, such as writes, and makes their giver wait once it is full. For one thread. */
public final class OverlapWindow implements AutoCloseable {
    private final Overlap overlap;
    private final int width;
    private final long maxBytes;
    private final Deque<StartedTask<?>> started = new ArrayDeque<>();
    private long startedBytes;

    private record StartedTask<T>(Pending<T> task, long bytes, Consumer<? super T> then) {
        void complete() {
            then.accept(task.get());
        }
    }

    public OverlapWindow(Overlap overlap) {
        this(overlap, Overlap.WIDTH, Long.MAX_VALUE);
    }

    public OverlapWindow(Overlap overlap, int width, long maxBytes) {
        this.overlap = overlap;
        this.maxBytes = maxBytes;
        this.width = Math.max(1, width);
    }

    /** Returns a window that is also full once its tasks hold so many bytes. A larger task runs alone. */
    public static OverlapWindow ofBytes(Overlap overlap, long maxBytes) {
        return new OverlapWindow(overlap, Overlap.WIDTH, maxBytes);
    }

    /** Throws the failure of an earlier task instead, in which case this one never runs. */
    public void add(Runnable task) {
        add(0, task);
    }

    /** Adds a task that holds so many bytes until it ends. */
    public void add(long bytes, Runnable task) {
        if (!overlap.isParallel()) {
            task.run();
            return;
        }
        start(
                bytes,
                () -> {
                    task.run();
                    return true;
                },
                done -> {});
    }

    /**
     * Adds a task with a result. One that is larger than the window runs on the caller.
     *
     * @param then gets the result on the caller's thread, in the order of the tasks; it must not use this window
     */
    public <T> void add(long bytes, Supplier<T> task, Consumer<? super T> then) {
        if (overlap.isParallel() && bytes <= maxBytes) {
            start(bytes, task, then);
        } else {
            finish();
            then.accept(task.get());
        }
    }

    private <T> void start(long bytes, Supplier<T> task, Consumer<? super T> then) {
        awaitAllBut(width - 1);
        while (!started.isEmpty() && bytes > maxBytes - startedBytes) {
            awaitAllBut(started.size() - 1);
        }
        startedBytes += bytes;
        started.add(new StartedTask<>(overlap.start(task), bytes, then));
    }

    /** Waits for all tasks so far, or throws the first failure. More may be added afterwards. */
    public void finish() {
        awaitAllBut(0);
    }

    private void awaitAllBut(int count) {
        while (started.size() > count) {
            StartedTask<?> oldest = started.removeFirst();
            startedBytes -= oldest.bytes();
            oldest.complete();
        }
    }

    /** Drops the tasks that have not begun, and waits for the others. Their failures are ignored. */
    @Override
    public void close() {
        while (!started.isEmpty()) {
            started.removeLast().task().close();
        }
        startedBytes = 0;
    }
}
