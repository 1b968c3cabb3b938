package io.flinklance.sink.internal.columns;

import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.schema.LanceField;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a writer introduced in earlier checkpoints and has not seen in the table. A writer
 * looks at the table right after a barrier, which is before that checkpoint's commit.
 */
final class UncommittedColumns {
    /**
     * The first new version may belong to the checkpoint before. After more, the column was committed and is gone
     * again.
     */
    private static final int NEW_VERSIONS_TO_WAIT = 2;

    /** A writer without rows does not look at the table, so an entry also expires after this many checkpoints. */
    private static final int CHECKPOINTS_TO_WAIT = 8;

    private record Entry(LanceField column, long expiry, long lastCheckpoint) {}

    private final Map<String, Entry> entries = new HashMap<>();
    private long version;
    private long newVersionsSeen;
    private long checkpoints;

    /** The writer calls this at each checkpoint, with the columns that the checkpoint introduced. */
    void checkpoint(Collection<LanceField> columns) {
        checkpoints++;
        entries.values().removeIf(entry -> entry.lastCheckpoint() < checkpoints);
        columns.forEach(column -> entries.put(
                column.name(),
                new Entry(column, newVersionsSeen + NEW_VERSIONS_TO_WAIT, checkpoints + CHECKPOINTS_TO_WAIT)));
    }

    void see(@Nullable VersionDetails newest) {
        if (newest != null) {
            newVersionsSeen += newest.version() == version ? 0 : 1;
            version = newest.version();
            entries.values()
                    .removeIf(entry -> entry.expiry() <= newVersionsSeen
                            || newest.schema().indexOf(entry.column().name()) >= 0);
        }
    }

    Optional<LanceField> find(String name) {
        return Optional.ofNullable(entries.get(name)).map(Entry::column);
    }

    List<LanceField> columns() {
        return entries.values().stream().map(Entry::column).toList();
    }
}
