package io.flinklance.internal.table.mutate.fill;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.table.commit.Draft;
import java.time.Duration;
import java.time.Instant;

/**
 * Asks fills to write no overlays for a while, so that whoever must fold them all can catch up. It is a config entry with
 * the time at which it lapses, in epoch milliseconds, so a process that is killed leaves no lasting trace.
 */
public final class OverlayPause {
    private static final String KEY = "flink-lance.no-overlays-until";
    private static final Duration LENGTH = Duration.ofMinutes(10);

    private OverlayPause() {}

    public static void renew(Draft draft) {
        draft.setConfig(KEY, Long.toString(Instant.now().plus(LENGTH).toEpochMilli()));
    }

    public static void end(Draft draft) {
        draft.setConfig(KEY, null);
    }

    static boolean isOn(Draft draft, long nowMillis) {
        String until = draft.config().getOrDefault(KEY, "0");
        if (!until.matches("\\d{1,18}")) {
            throw new CorruptDataException("The config entry '" + KEY + "' of "
                    + draft.table().uri() + " is '" + until + "', which is no time. Running ungroup removes it.");
        }
        return nowMillis < Long.parseLong(until);
    }
}
