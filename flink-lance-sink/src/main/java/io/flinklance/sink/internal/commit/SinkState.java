package io.flinklance.sink.internal.commit;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a sink keeps in a checkpoint.
 *
 * @param sinkId names the sink's marker; drawn when the sink starts without state
 * @param startVersion the table's version at that time, or 0 if there was no table
 * @param committed the sink's marker as last seen in the table
 * @param pending sealed and not known to be committed, oldest first
 */
record SinkState(
        String sinkId, long startVersion, @Nullable Marker committed, long nextSequence, List<PendingCommit> pending) {}
