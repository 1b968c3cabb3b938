package io.flinklance.table;

import java.time.Instant;
import java.util.List;

/**
 * A table's history. Each call looks at the store anew. Selecting by version reads no manifest;
 * selecting by time reads a logarithmic number. Version numbers may have gaps.
 *
 * <p>Time is the commit time inside the manifest. Other writers can stamp a version before its
 * parent: a search that meets such disorder reads every manifest instead, and one that does not meet
 * it places the stray version by its number.
 */
public interface Snapshots {
    /** Returns every version, oldest first. */
    List<Snapshot> list();

    Snapshot latest();

    /** Returns versions oldest first. */
    List<Snapshot> within(long fromInclusive, long toExclusive);

    /** Returns versions oldest first. The bound is included, so a follower sees that its last version has not expired. */
    default List<Snapshot> laterThan(long fromInclusive) {
        return within(fromInclusive, Long.MAX_VALUE);
    }

    /** Returns the first {@code limit} of {@link #laterThan(long)}. */
    List<Snapshot> laterThan(long fromInclusive, int limit);

    /** Returns versions newest first. */
    List<Snapshot> earlierThan(long toExclusive, int limit);

    /** Returns versions oldest first. */
    List<Snapshot> withinTimestamp(Instant fromInclusive, Instant toExclusive);

    /** Returns versions oldest first. */
    List<Snapshot> laterThanTimestamp(Instant fromInclusive, int limit);

    /** Returns versions newest first. */
    List<Snapshot> earlierThanTimestamp(Instant toExclusive, int limit);
}
