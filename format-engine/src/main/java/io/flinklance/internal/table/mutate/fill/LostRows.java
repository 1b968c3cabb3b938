package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.connector.model.UncommittableException;
import io.flinklance.internal.table.lineage.FragmentMark;
import io.flinklance.internal.table.lineage.RowTracker;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deals with values that cannot be placed: it fails, or drops them with a warning. */
record LostRows(String table, FillSettings settings) {
    private static final Logger LOG = LoggerFactory.getLogger(LostRows.class);

    /** Returns the number of rows. */
    long accept(RowTracker.Loss loss) {
        FragmentMark mark = loss.placement().fragment();
        long rows = loss.placement().rows().getLongCardinality();
        accept(rows + " row(s) of fragment " + mark.fragmentId() + " in version " + mark.version()
                + " can no longer be identified: " + loss.reason());
        return rows;
    }

    void accept(String cause) {
        if (!settings.skipLostRows()) {
            throw new UncommittableException(
                    "Cannot fill " + table + ": " + cause + ". Nothing was committed. Set " + settings.skipSetting()
                            + " to drop these values and go on, and fill those rows again.",
                    null);
        }
        LOG.warn("Dropping values for {}: {}", table, cause);
    }
}
