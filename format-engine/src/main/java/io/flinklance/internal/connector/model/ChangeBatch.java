package io.flinklance.internal.connector.model;

import io.flinklance.internal.expr.SelectedRows;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.table.ChangeKind;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decoded columns, and which of their rows are changes. Rows that are not changes stay in place, unselected. */
public final class ChangeBatch extends SelectedRows {
    /**
     * Where the rows come from.
     *
     * @param rowIds the fragment's stable row ids, if they were asked for and it has them
     * @param firstPosition the position of the fragment's first row within its change
     */
    public record BatchOrigin(
            ChangeCommit commit, LanceSchema columns, long fragmentId, long @Nullable [] rowIds, long firstPosition) {}

    private final BatchOrigin origin;
    private final IntUnaryOperator offsetOf;
    private final IntFunction<ChangeKind> kindOf;

    /** Takes over the rows. */
    public ChangeBatch(
            BatchOrigin origin, SelectedRows rows, IntUnaryOperator offsetOf, IntFunction<ChangeKind> kindOf) {
        super(rows);
        this.origin = origin;
        this.offsetOf = offsetOf;
        this.kindOf = kindOf;
    }

    public ChangeCommit commit() {
        return origin.commit();
    }

    public LanceSchema schema() {
        return origin.columns();
    }

    /** This and the methods below take a row of the columns, as {@link #row} gives it. */
    public ChangeKind kind(int row) {
        return kindOf.apply(row);
    }

    /** A retraction has the address that the row had before the commit. */
    public long rowAddress(int row) {
        return origin.fragmentId() << Integer.SIZE | offset(row);
    }

    /** As in Lance, the address stands in for the id in a table without stable row ids. */
    public long rowId(int row) {
        long[] rowIds = origin.rowIds();
        return rowIds == null ? rowAddress(row) : rowIds[offset(row)];
    }

    public int offset(int row) {
        return offsetOf.applyAsInt(row);
    }

    /** A change that is opened at this position gives this row first. An offset has two, for an update's two rows. */
    public long position(int row) {
        return origin.firstPosition() + 2L * offset(row) + (kind(row).isRetraction() ? 0 : 1);
    }
}
