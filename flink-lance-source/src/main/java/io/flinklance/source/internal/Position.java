package io.flinklance.source.internal;

import io.flinklance.internal.connector.model.ChangeCommit;
import io.flinklance.internal.table.changes.Change;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The oldest work that is not yet emitted.
 *
 * @param whole the version is to be read in full, not as changes
 * @param timeMillis when that work was committed
 */
public record Position(long version, boolean whole, long timeMillis) implements Serializable {
    public static Position of(Change change) {
        ChangeCommit commit = change.commit();
        return new Position(commit.firstVersion(), commit.isFullScan(), commit.timeMillis());
    }

    public Position orEarlier(@Nullable Position other) {
        return other != null && (other.version < version || (other.version == version && other.whole)) ? other : this;
    }
}
