package io.flinklance.sink.internal.commit;

/**
 * Names the parts that one checkpoint sealed. Checkpoint ids cannot do that: they start again with
 * a stateless restart, and two jobs restored from one savepoint both use the same ones.
 *
 * @param session is drawn at random each time the commit operator starts
 * @param sequence rises over the whole life of the sink's state
 */
record CommitId(long session, long sequence) {
    /** A session commits in order, so one that made this commit has also dealt with its earlier ones. */
    boolean covers(CommitId other) {
        return session == other.session && sequence >= other.sequence;
    }
}
