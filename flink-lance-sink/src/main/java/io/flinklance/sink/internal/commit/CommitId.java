package io.flinklance.sink.internal.commit;

/**
 * Names the parts that one checkpoint sealed. Checkpoint ids cannot do that: they start again with
 * a stateless restart, and two jobs restored from one savepoint both use the same ones.
 *
 * @param session drawn at random each time the committer starts
 * @param sequence rises over the whole life of the sink's state
 */
record CommitId(long session, long sequence) {
    /** Whether a run that committed this batch must have dealt with the other one. */
    boolean covers(CommitId other) {
        return session == other.session && sequence >= other.sequence;
    }
}
