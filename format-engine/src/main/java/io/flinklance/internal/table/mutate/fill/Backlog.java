package io.flinklance.internal.table.mutate.fill;

import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * What waits for some columns of one fragment, weighed against the cost of rewriting their file.
 *
 * <p>A growth publish writes at most 4/3 of the bytes staged since the last one. With the staging itself and the
 * publish that completes the fragment, a backfill therefore writes each byte about 3 1/3 times at worst.
 *
 * @param stagedRows the offsets of live rows that have a value waiting
 * @param presentFiles the files that hold these columns now
 */
record Backlog(Fragment fragment, List<StagedValues> layers, RoaringBitmap stagedRows, List<DataFile> presentFiles) {
    private static final long SMALL_ROWS = 4096;
    private static final long SMALL_BYTES = 4 << 20;
    /** A file is rewritten once the staged bytes are this multiple of the published ones. */
    private static final int GROWTH = 3;

    boolean isWorthPublishing() {
        return isSmall() || isComplete() || hasGrown();
    }

    /** A row that was filled twice counts twice, which only makes a publish come early. */
    long filledRows() {
        long published = presentFiles.stream()
                .mapToLong(ColumnFileNames::filledRows)
                .max()
                .orElse(0);
        return published + stagedRows.getLongCardinality();
    }

    boolean isComplete() {
        return filledRows() >= fragment.liveRows();
    }

    private boolean isSmall() {
        long rows = fragment.physicalRows();
        return rows <= SMALL_ROWS
                && layers.stream().allMatch(layer -> rows * layer.staged().bytesPerRow() <= SMALL_BYTES);
    }

    /** Growth is measured in bytes, because nulls of a fixed width may be stored in full, and then no file is cheap. */
    private boolean hasGrown() {
        long published = presentFiles.stream()
                .filter(file -> ColumnFileNames.filledRows(file) > 0)
                .mapToLong(DataFile::sizeBytes)
                .sum();
        return layers.stream().mapToLong(StagedValues::storedBytes).sum() >= GROWTH * published;
    }
}
