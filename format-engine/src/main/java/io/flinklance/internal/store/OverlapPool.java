package io.flinklance.internal.store;

import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A lease on the threads for requests. They start when all others are busy, and end when idle or with the last lease. */
final class OverlapPool implements Overlap {
    static final int MAX_THREADS = 4 * WIDTH;
    static final String THREAD_NAME = "flink-lance-requests";

    private static final int IDLE_SECONDS = 30;
    private static final Shared<String, ThreadPoolExecutor> POOLS = new Shared<>(ThreadPoolExecutor::shutdown);

    private final Shared.Lease<ThreadPoolExecutor> threads = POOLS.lease(THREAD_NAME, name -> newPool());

    @Override
    public <T> Pending<T> start(Supplier<T> task) {
        OverlapTask<T> started = new OverlapTask<>(task);
        ThreadPoolExecutor pool = threads.get();
        // The executor by itself would start a thread for each task until it has them all, even beside idle ones.
        if (!((LinkedTransferQueue<Runnable>) pool.getQueue()).tryTransfer(started)) {
            pool.execute(started);
        }
        return started;
    }

    @Override
    public void close() {
        threads.close();
    }

    private static ThreadPoolExecutor newPool() {
        // A task that comes after the end is left to whoever waits for it.
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                MAX_THREADS,
                MAX_THREADS,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new LinkedTransferQueue<>(),
                OverlapPool::newThread,
                new ThreadPoolExecutor.DiscardPolicy());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** The thread may outlive the job that happens to start it, so it keeps neither that job's loader nor its locals. */
    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(null, work, THREAD_NAME, 0, false);
        thread.setContextClassLoader(OverlapPool.class.getClassLoader());
        thread.setDaemon(true);
        return thread;
    }
}
