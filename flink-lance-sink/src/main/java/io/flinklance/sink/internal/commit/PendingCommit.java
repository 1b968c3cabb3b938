package io.flinklance.sink.internal.commit;

import io.flinklance.internal.connector.WriteResult;
import java.util.List;

/**
 * The parts that become one version.
 *
 * @param checkpointId the checkpoint whose completion makes it safe to commit them
 */
record PendingCommit(CommitId id, long checkpointId, boolean endOfInput, List<WriteResult> parts) {
    /** Stands for the end of input in a job without checkpoints. */
    static final long NO_CHECKPOINT = 0;
}
