package io.flinklance.cli.internal.demo;

import io.flinklance.LanceException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Counts and checks the rows that one reader has seen. It is safe to use from several threads. */
final class SeenEvents {
    private final BitSet ids = new BitSet();
    private long rows;
    private long wrongValues;

    synchronized void add(long id, int column, @Nullable Object value) {
        ids.set(Math.toIntExact(id));
        rows++;
        if (!Float.valueOf(Events.value(id, column)).equals(value)) {
            wrongValues++;
        }
    }

    synchronized long rows() {
        return rows;
    }

    /** Fails unless the reader saw the ids from 0 up to {@code sent}, each once and with its value. */
    synchronized void requireEachOnce(long sent, String reader) {
        long missing = sent - ids.get(0, Math.toIntExact(sent)).cardinality();
        long extra = rows - (sent - missing);
        if (missing != 0 || extra != 0 || wrongValues != 0) {
            throw new LanceException("Of " + sent + " rows, " + reader + " missed " + missing + ", got " + extra
                    + " too many, and read " + wrongValues + " wrong values.");
        }
    }
}
