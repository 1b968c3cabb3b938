package io.flinklance.sink.internal.commit;

import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.sink.internal.LanceSinkOptions;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes a batch's edits happen once. Every attempt reads the sink's marker from the version that it
 * builds on, and writes the new marker into the same manifest as the edits.
 */
final class MarkedOperation implements Operation {
    private final Ledger<?> ledger;
    private final PendingCommit<?> batch;
    private final Function<Draft, Operation> planner;
    private @Nullable Operation edits;
    private @Nullable Marker marker;
    private boolean foundCommitted;

    /** @param planner called until it returns, and not if the batch is found committed at once */
    MarkedOperation(Ledger<?> ledger, PendingCommit<?> batch, Function<Draft, Operation> planner) {
        this.ledger = ledger;
        this.batch = batch;
        this.planner = planner;
    }

    @Override
    public void apply(Draft draft) {
        ledger.divergence(draft.config()).ifPresent(reason -> {
            throw movedPast(draft.table().uri(), reason);
        });
        marker = ledger.marker(draft.config());
        foundCommitted = marker != null && ledger.isCommitted(batch, marker);
        if (foundCommitted) {
            return;
        }
        if (edits == null) {
            edits = planner.apply(draft);
        }
        edits.apply(draft);
        // Parts that change no row are marked too, or a restore would need the files that they have used up.
        if (draft.isEdited() || (draft.exists() && !batch.parts().isEmpty())) {
            marker = new Marker(batch.id(), draft.version());
            ledger.mark(draft, marker);
        }
    }

    /** The sink's marker after the last attempt. */
    @Nullable
    Marker marker() {
        return marker;
    }

    /** Whether the last attempt put the batch's marker into the table. */
    boolean marked() {
        return !foundCommitted && marker != null && marker.batch().equals(batch.id());
    }

    boolean foundCommitted() {
        return foundCommitted;
    }

    static UnrecoverableException movedPast(String table, String reason) {
        return new UnrecoverableException("The table " + table + " has moved past the state of this job: " + reason
                + ". Going on could write rows a second time. Restore the newest checkpoint or savepoint, or set '"
                + LanceSinkOptions.ALLOW_REPEATS.key() + "' to 'true' to accept the repeats.");
    }
}
