package io.flinklance.internal.store;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A task that runs once, on the first thread that comes for it. Unlike a cancelled {@link
 * java.util.concurrent.FutureTask}, it never lets its owner go on while it still runs.
 */
final class OverlapTask<T> implements Pending<T>, Runnable {
    /**
     * An abandoned task is interrupted once it has run for this long. Flink clears a cancelled task's interrupt before
     * it closes the operators, which would otherwise wait out every retry of a stalled request.
     */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(3);

    private @Nullable Supplier<T> waiting;
    private @Nullable Thread runner;
    private long begunAt;

    /** This returns the result or throws the failure. It is null until the task ends, and once it is abandoned. */
    private @Nullable Supplier<T> outcome;

    private boolean resultIsUntaken;

    OverlapTask(Supplier<T> task) {
        this.waiting = task;
    }

    @Override
    public void run() {
        Supplier<T> task;
        synchronized (this) {
            task = waiting;
            if (task == null) {
                return;
            }
            waiting = null;
            runner = Thread.currentThread();
            begunAt = System.nanoTime();
        }
        try {
            T result = task.get();
            end(() -> result, true);
        } catch (Throwable failure) {
            end(() -> rethrow(failure), false);
        }
    }

    private synchronized void end(Supplier<T> ended, boolean succeeded) {
        outcome = ended;
        resultIsUntaken = succeeded;
        runner = null;
        notifyAll();
    }

    @Override
    public T get() {
        run();
        synchronized (this) {
            awaitRunner();
            if (outcome == null) {
                throw new IllegalStateException("The task was abandoned");
            }
            resultIsUntaken = false;
            return outcome.get();
        }
    }

    @Override
    public synchronized void abandon(Consumer<? super T> discard) {
        waiting = null;
        interruptAfterGrace();
        awaitRunner();
        Supplier<T> untaken = resultIsUntaken ? outcome : null;
        resultIsUntaken = false;
        outcome = null;
        if (untaken != null) {
            discard.accept(untaken.get());
        }
    }

    private synchronized void interruptAfterGrace() {
        try {
            for (long left; runner != null && (left = begunAt + GRACE_NANOS - System.nanoTime()) > 0; ) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (runner != null) {
            runner.interrupt();
        }
    }

    private synchronized void awaitRunner() {
        boolean interrupted = false;
        while (runner != null) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
                if (runner != null) {
                    runner.interrupt();
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private T rethrow(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        throw failure instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(failure);
    }
}
