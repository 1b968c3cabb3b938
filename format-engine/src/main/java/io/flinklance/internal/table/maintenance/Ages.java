package io.flinklance.internal.table.maintenance;

import java.time.Duration;
import java.time.Instant;

/** Compares times with the clock. */
final class Ages {
    private Ages() {}

    /** Returns whether at least {@code age} has passed. Unlike subtracting from now, this cannot overflow. */
    static boolean exceeds(Instant since, Duration age) {
        return Duration.between(since, Instant.now()).compareTo(age) >= 0;
    }
}
