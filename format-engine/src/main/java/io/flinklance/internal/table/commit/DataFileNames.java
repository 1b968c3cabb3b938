package io.flinklance.internal.table.commit;

import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Names data files with one random stem and a counter, so that a group manifest compresses each name to a few bytes. It
 * is safe from several threads.
 */
public final class DataFileNames {
    private final String stem = UUID.randomUUID().toString().replace("-", "");
    private final AtomicLong counter = new AtomicLong();

    /** Returns a new name, relative to the data directory. */
    public String next() {
        return next("");
    }

    /** @param note goes before the extension */
    public String next(String note) {
        return stem + "-" + counter.getAndIncrement() + note + ".lance";
    }
}
