package io.flinklance.source.internal;

import io.flinklance.internal.connector.model.PlanPosition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the enumerator keeps in a checkpoint. The cursor is just after the last pending task.
 *
 * @param cursor null until the start has been found
 * @param awaitedTable the table did not exist when the read began
 * @param plannedRows a lower bound, for a limit
 * @param owner the reader that emits ordered changes, or -1
 */
public record EnumeratorState(
        @Nullable PlanPosition cursor,
        boolean awaitedTable,
        List<LanceSplit.Task> pending,
        long plannedRows,
        int owner) {
    public static final EnumeratorState INITIAL = new EnumeratorState(null, false, List.of(), 0, -1);
}
