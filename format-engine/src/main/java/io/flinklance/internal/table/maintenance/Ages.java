package io.flinklance.internal.table.maintenance;

import java.time.Duration;
import java.time.Instant;

final class Ages {
    private Ages() {}

    /**
     * Returns whether at least {@code age} has passed since a time. Unlike subtracting from now, it cannot overflow.
     */
    static boolean exceeds(Instant since, Duration age) {
        return Duration.between(since, Instant.now()).compareTo(age) >= 0;
    }
}
