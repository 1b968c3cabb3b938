package io.flinklance.internal.table.mutate;

import io.flinklance.internal.connector.model.ColumnNames;
import io.flinklance.internal.connector.model.RowCounts;
import io.flinklance.internal.table.commit.Operation;
import java.util.List;
import java.util.Optional;

/** Turns the parts of one write mode, and of no other, into operations. Each runs once per attempt of its commit. */
public interface PartEdits extends AutoCloseable {
    /**
     * Returns the operation for at least one part, and ends the operation planned before. The table may not exist yet,
     * and an overwrite has already removed the rows that it replaces.
     */
    Operation plan(List<Part> parts, boolean endOfInput);

    /** Returns what is due without new parts. No marker guards it, so applying it twice must be harmless. */
    default Optional<Operation> planDue(boolean endOfInput, ColumnNames names) {
        return Optional.empty();
    }

    /** The committer calls this once the operation planned last has been committed, or had nothing to commit. */
    RowCounts committed();

    @Override
    default void close() {}
}
