package io.flinklance.maintenance;

import io.flinklance.LanceException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Says what expiry keeps. It is immutable. */
public final class Retention {
    private static final Duration WEEK = Duration.ofDays(7);

    private final int keep;
    private final @Nullable Duration olderThan;
    private final Duration orphanAge;
    private final Duration consumerTimeout;

    private Retention(int keep, @Nullable Duration olderThan, Duration orphanAge, Duration consumerTimeout) {
        if (keep < 1) {
            throw new LanceException("Expiry must keep at least 1 version, not " + keep + ".");
        }
        if ((olderThan != null && olderThan.isNegative()) || orphanAge.isNegative() || consumerTimeout.isNegative()) {
            throw new LanceException("An age for expiry cannot be negative.");
        }
        this.keep = keep;
        this.olderThan = olderThan;
        this.orphanAge = orphanAge;
        this.consumerTimeout = consumerTimeout;
    }

    /**
     * A version goes only if every limit given allows it. With neither, versions older than seven days go.
     *
     * @param keep how many of the newest versions stay
     * @param olderThan how long after its commit a version stays
     */
    public static Retention of(@Nullable Integer keep, @Nullable Duration olderThan) {
        return new Retention(keep == null ? 1 : keep, keep == null && olderThan == null ? WEEK : olderThan, WEEK, WEEK);
    }

    /**
     * Sets how long a file that no version names is left alone; seven days unless set. A job's files are like that
     * until its checkpoint commits them, so this must exceed the longest time that a job may be down.
     */
    public Retention withOrphanAge(Duration age) {
        return new Retention(keep, olderThan, age, consumerTimeout);
    }

    /** Sets how long a silent consumer holds its versions; seven days unless set. */
    public Retention withConsumerTimeout(Duration timeout) {
        return new Retention(keep, olderThan, orphanAge, timeout);
    }

    public int keep() {
        return keep;
    }

    /** Returns null if age does not matter. */
    public @Nullable Duration olderThan() {
        return olderThan;
    }

    public Duration orphanAge() {
        return orphanAge;
    }

    public Duration consumerTimeout() {
        return consumerTimeout;
    }
}
