package io.flinklance.internal.table.changes;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.BasePath;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.scan.ScanTask;
import java.util.List;

/**
 * Some columns of a fragment as one version has them. Splits store this, so that reading them takes no manifest.
 *
 * @param fragment lists just the files of these columns, and has row ids only if they are needed
 */
public record FragmentView(
        long version, Fragment fragment, LanceSchema columns, List<BasePath> bases, boolean stableRowIds) {
    private static final int ASSUMED_VALUE_BYTES = 8;

    List<DataFile> files() {
        return fragment.rootFiles();
    }

    ScanTask task() {
        return new ScanTask(bases, fragment, files(), columns, false);
    }

    /** The size is guessed from the types, since a file's size does not tell the share of one column. */
    long bytesPerRow() {
        long stored = files().stream().mapToLong(DataFile::sizeBytes).sum() / Math.max(1, fragment.physicalRows());
        long byType = 0;
        for (LanceField column : columns.fields()) {
            if (!column.children().isEmpty()
                    || column.isFixedSizeList()
                    || column.type().isTextOrBinary()) {
                return Math.max(
                        stored, (long) ASSUMED_VALUE_BYTES * columns.fields().size());
            }
            byType += ASSUMED_VALUE_BYTES;
        }
        return Math.max(1, byType);
    }

    /** Whether these columns are known to hold the same values in both views, from their files alone. */
    boolean hasSameFiles(FragmentView other, List<String> names) {
        return FileDifference.of(this, other, names).columns().isEmpty();
    }

    public boolean hasOverlays() {
        return files().stream().anyMatch(file -> file.overlay() != null);
    }
}
