package io.flinklance.internal.table;

import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Locale;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns when stable row ids have made a table's manifests large, and again each time that they have doubled. */
public final class RowIdGrowth {
    private static final Logger LOG = LoggerFactory.getLogger(RowIdGrowth.class);
    private static final long MIB = 1 << 20;

    private final String table;
    private long warnAtBytes = MIB;

    RowIdGrowth(String table) {
        this.table = table;
    }

    /** Looks at a version that this handle has made. */
    public synchronized void committed(Manifest manifest, long manifestBytes) {
        ColumnGroups groups = manifest.groups();
        boolean inline = manifest.hasStableRowIds() && (groups == null || !groups.isPaged());
        if (!inline || manifestBytes < warnAtBytes) {
            return;
        }
        long bytes = manifest.fragments().stream()
                .mapToLong(fragment -> fragment.lineage().sizeInBytes())
                .sum();
        if (bytes >= warnAtBytes) {
            warnAtBytes = 2 * Long.highestOneBit(bytes);
            LOG.warn(
                    "Stable row ids and row versions take {} MiB in the manifest of {}, which every commit writes and every reader loads again. They grow with upserts and sparse fills. {}",
                    String.format(Locale.ROOT, "%.1f", (double) bytes / MIB),
                    table,
                    groups == null
                            ? "Run 'group' on the table: a grouped table writes them once, and stock Lance reads it through 'publish'."
                            : "Run 'upgrade' on the table: the newest revision of the grouped layout writes them once.");
        }
    }
}
