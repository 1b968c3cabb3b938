package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.connector.model.RowCounts;

/** Counts, during one commit attempt, what {@link RowCounts} reports of a fill. */
final class FillCounts {
    long published;
    long skipped;
    long lost;
    long staged;
}
