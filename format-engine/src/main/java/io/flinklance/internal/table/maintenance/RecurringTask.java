package io.flinklance.internal.table.maintenance;

import io.flinklance.StorageException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs recurring work on a thread of its own, at most one run at a time. One thread drives it. */
final class RecurringTask implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RecurringTask.class);
    private static final int MAX_SKIPPED_TURNS = 63;
    private static final int CLOSE_SECONDS = 60;

    private final String name;
    private final LongAdder failures;
    private final ExecutorService thread;
    private @Nullable Future<?> running;
    private int backOff;
    private int turnsToSkip;

    RecurringTask(String name, LongAdder failures) {
        this.name = name;
        this.failures = failures;
        this.thread = Executors.newSingleThreadExecutor(task -> {
            Thread worker = new Thread(task, name);
            worker.setDaemon(true);
            return worker;
        });
    }

    /** Does nothing while a run is under way. Work that keeps failing sits out more and more turns. */
    void start(Runnable work) {
        if (running != null && !running.isDone()) {
            return;
        }
        await();
        if (turnsToSkip > 0) {
            turnsToSkip--;
        } else {
            running = thread.submit(() -> run(work));
        }
    }

    /** Waits for the run under way. An {@link Error} in it, other than lack of memory, is thrown here. */
    void await() {
        try {
            if (running != null) {
                running.get();
            }
        } catch (ExecutionException e) {
            throw new IllegalStateException(name + " broke down", e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StorageException("Interrupted while waiting for " + name, e);
        }
    }

    /** Interrupts the run and waits for it, even under an interrupt, because it uses the caller's memory. */
    @Override
    public void close() {
        thread.shutdownNow();
        boolean interrupted = Thread.interrupted();
        try {
            if (!thread.awaitTermination(CLOSE_SECONDS, TimeUnit.SECONDS)) {
                LOG.warn("{} did not stop within {} s", name, CLOSE_SECONDS);
            }
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void run(Runnable work) {
        try {
            work.run();
            backOff = 0;
        } catch (RuntimeException | OutOfMemoryError e) {
            // The memory that a run took is free again, and a restart of the job would only repeat the run.
            if (!thread.isShutdown()) {
                failures.increment();
                turnsToSkip = backOff;
                backOff = Math.min(2 * backOff + 1, MAX_SKIPPED_TURNS);
                LOG.warn("{} failed and will be tried again", name, e);
            }
        }
    }
}
