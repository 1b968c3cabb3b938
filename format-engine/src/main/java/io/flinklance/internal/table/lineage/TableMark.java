package io.flinklance.internal.table.lineage;

import io.flinklance.internal.connector.model.TableReplacedException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.io.Serializable;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A version that was seen, with enough to tell its table from another one at the same path.
 *
 * @param timeMillis the version's commit time, which decides for as long as the version is kept
 * @param tableId decides once the version has expired; empty if the table has none, and null if it was not noted
 */
public record TableMark(
        long version, long timeMillis, @Nullable String tableId) implements Serializable {
    public static TableMark of(Manifest manifest) {
        return new TableMark(manifest.version(), manifest.timestamp().toEpochMilli(), manifest.tableId());
    }

    /**
     * Whether the marked version is now another one than was seen, which cannot be told once it has expired. The answer
     * is as recent as the last look at the table's log.
     */
    public boolean isContradictedIn(TableContext table) {
        return table.history()
                .commitTime(version)
                .filter(time -> time != timeMillis)
                .isPresent();
    }

    /**
     * Checks that the newest version belongs to the table that was seen.
     *
     * @param newest as just found; null if there is no table
     * @return false if that cannot be told, because the table has no id and the marked version has expired
     * @throws TableReplacedException if it does not
     */
    public boolean requireSameTable(TableContext table, @Nullable Manifest newest) {
        if (newest == null || newest.version() < version) {
            throw new TableReplacedException(
                    table.uri(),
                    "it was at version " + version + ", and now "
                            + (newest == null ? "there is no table" : "it is at version " + newest.version()));
        }
        boolean idsDiffer = tableId != null && !tableId.equals(newest.tableId());
        Optional<Long> time = table.history().commitTime(version);
        // A writer may have cleared the config, so an id that is missing counts only when nothing else can tell.
        if (time.isPresent()
                ? time.get() != timeMillis || (idsDiffer && !newest.tableId().isEmpty())
                : idsDiffer) {
            throw new TableReplacedException(
                    table.uri(), "it does not continue version " + version + " as that was seen");
        }
        return time.isPresent() || (tableId != null && !tableId.isEmpty());
    }
}
