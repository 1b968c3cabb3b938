package io.flinklance.sink.internal.spi;

import io.flinklance.internal.table.commit.Operation;
import java.util.List;
import java.util.Optional;

/**
 * Says what the parts of a checkpoint do to the table. One instance serves the whole sink, on one
 * thread.
 *
 * @param <P> what a writer tells the committer
 */
public interface ModeCommitter<P> extends AutoCloseable {
    /** Called at the start of a job without checkpoints, whose earlier stages may have ended long before. */
    default void startsLate() {}

    /**
     * Sees each part before its checkpoint is taken. Throwing here keeps a part that could never be
     * committed out of the job's state.
     */
    default void check(P part) {}

    /**
     * The edits for one checkpoint. Checkpoints come in order, and so do the parts of each writer.
     * The operation runs once per attempt, and not at all once the parts are found committed. The
     * table may not exist yet, and an overwrite has already removed the rows that it replaces.
     *
     * @param parts never empty
     * @param endOfInput whether every writer has ended
     */
    Operation plan(List<P> parts, boolean endOfInput);

    /**
     * Edits that are due without new parts. Asked after each completed checkpoint that had none,
     * and at the end of input. No marker guards them, so applying them twice must be harmless.
     */
    default Optional<Operation> planIdle(boolean endOfInput) {
        return Optional.empty();
    }

    /**
     * The latest run of the operation planned last has been committed, or had nothing to commit.
     * Not called when the sink only finds out later that some attempt had landed, nor for parts
     * that left no table to mark them in.
     */
    default void committed() {}

    /** The keys of the files that a part needs, oldest first. A restore fails if one has vanished. */
    List<String> files(P part);

    @Override
    default void close() {}
}
