package io.flinklance.maintenance;

import java.util.List;

/**
 * The outcome of a compaction.
 *
 * @param version the last version that it made, or the newest if there was nothing to do
 * @param deletedRowsDropped rows that were marked as deleted and now take no space
 * @param leftAlone a sentence for each index that kept fragments from being compacted
 */
public record CompactionResult(
        long version,
        long fragmentsRemoved,
        long fragmentsAdded,
        long rowsRewritten,
        long deletedRowsDropped,
        List<String> leftAlone) {
    public CompactionResult {
        leftAlone = List.copyOf(leftAlone);
    }

    public CompactionResult(
            long version, long fragmentsRemoved, long fragmentsAdded, long rowsRewritten, long deletedRowsDropped) {
        this(version, fragmentsRemoved, fragmentsAdded, rowsRewritten, deletedRowsDropped, List.of());
    }
}
