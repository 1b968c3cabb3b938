package io.flinklance.internal.store.remote;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** The time between the attempts at a request. */
interface RetryClock {
    RetryClock SYSTEM = new RetryClock() {
        @Override
        public long nanos() {
            return System.nanoTime();
        }

        @Override
        public boolean pause(long nanos, CountDownLatch closed) throws InterruptedException {
            return !closed.await(nanos, TimeUnit.NANOSECONDS);
        }
    };

    long nanos();

    /** Returns false, and early, if the store is closed. */
    boolean pause(long nanos, CountDownLatch closed) throws InterruptedException;
}
