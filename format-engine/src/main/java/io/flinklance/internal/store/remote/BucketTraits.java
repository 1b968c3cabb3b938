package io.flinklance.internal.store.remote;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** What the stores of one bucket have found out about it, so that none has to find it out again. */
final class BucketTraits {
    /** What the server does with the condition of a put. */
    enum ConditionSupport {
        UNTRIED,
        HONOURED,
        IGNORED,
        REJECTED
    }

    /** Is held while the condition is tried. Its holder waits for nothing but its own requests. */
    final Lock trial = new ReentrantLock();

    volatile ConditionSupport condition = ConditionSupport.UNTRIED;
    volatile boolean orderedAcrossPages;
    volatile boolean unordered;
    volatile boolean lacksBatchDeletes;
}
