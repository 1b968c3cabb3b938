package io.flinklance.sink.internal.commit;

/**
 * A sink's progress as the table records it, in the same manifest as the rows.
 *
 * @param commit the last one that the sink made
 * @param version the table version which that commit made
 */
record Marker(CommitId commit, long version) {}
