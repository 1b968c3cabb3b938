package io.flinklance.internal.store;

import java.util.ArrayDeque;
import java.util.Deque;

/** Runs tasks as they are handed over, such as writes, and makes their giver wait once it is full. For one thread. */
public final class OverlapWindow implements AutoCloseable {
    private final Overlap overlap;
    private final int width;
    private final Deque<Pending<Boolean>> started = new ArrayDeque<>();

    public OverlapWindow(Overlap overlap) {
        this(overlap, Overlap.WIDTH);
    }

    public OverlapWindow(Overlap overlap, int width) {
        this.overlap = overlap;
        this.width = Math.max(1, width);
    }

    /** Throws the failure of an earlier task instead, in which case this one never runs. */
    public void add(Runnable task) {
        if (!overlap.isParallel()) {
            task.run();
            return;
        }
        awaitAllBut(width - 1);
        started.add(overlap.start(() -> {
            task.run();
            return true;
        }));
    }

    /** Waits for all tasks so far, or throws the first failure. More may be added afterwards. */
    public void finish() {
        awaitAllBut(0);
    }

    private void awaitAllBut(int count) {
        while (started.size() > count) {
            started.removeFirst().get();
        }
    }

    /** Drops the tasks that have not begun, and waits for the others. Their failures are ignored. */
    @Override
    public void close() {
        while (!started.isEmpty()) {
            started.removeLast().close();
        }
    }
}
