package io.flinklance.internal.table.overwrite;

import io.flinklance.CommitConflictException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.lineage.SameTable;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.table.RowBatches;
import java.util.IdentityHashMap;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The input of an overwrite, which finds out what version of the table it is computed from. Callers wrap scans in code
 * of their own, so a scan can only make itself known through the thread that asks it for a batch.
 */
public final class OverwriteInput implements RowBatches {
    private static final ThreadLocal<OverwriteInput> BEING_READ = new ThreadLocal<>();

    private final TableContext table;
    private final @Nullable Manifest atStart;
    private final RowBatches rows;
    private final IdentityHashMap<TableContext, Boolean> isSameTable = new IdentityHashMap<>();
    private final NavigableMap<Long, ReplacedVersion> versionsRead = new TreeMap<>();

    /** @param atStart the newest version before any row is read; null if there is no table */
    public OverwriteInput(TableContext table, @Nullable Manifest atStart, RowBatches rows) {
        this.table = table;
        this.atStart = atStart;
        this.rows = rows;
    }

    static void noteRead(TableContext source, Manifest manifest) {
        OverwriteInput input = BEING_READ.get();
        if (input != null && input.isTarget(source)) {
            input.versionsRead.put(manifest.version(), ReplacedVersion.of(manifest, true));
        }
    }

    private boolean isTarget(TableContext source) {
        return isSameTable.computeIfAbsent(source, other -> SameTable.test(table, other));
    }

    /** It is known once all rows have been read. */
    public ReplacedVersion replacedVersion() {
        if (rows instanceof RowsOfVersion named && isTarget(named.table())) {
            return ReplacedVersion.of(named.manifest(), true);
        }
        if (versionsRead.isEmpty()) {
            return ReplacedVersion.of(atStart, false);
        }
        if (versionsRead.size() > 1 && (atStart == null || versionsRead.lastKey() > atStart.version())) {
            throw new CommitConflictException("The overwrite of " + table.uri() + " read the versions "
                    + versionsRead.keySet() + " while the table changed, so it is unclear which rows it replaces."
                    + " Nothing was committed. Read one version, or name the one to replace.");
        }
        return versionsRead.lastEntry().getValue();
    }

    @Override
    public Schema schema() {
        return rows.schema();
    }

    @Override
    public @Nullable VectorSchemaRoot next() {
        OverwriteInput outer = BEING_READ.get();
        BEING_READ.set(this);
        try {
            return rows.next();
        } finally {
            if (outer == null) {
                BEING_READ.remove();
            } else {
                BEING_READ.set(outer);
            }
        }
    }

    /** The rows stay the caller's. */
    @Override
    public void close() {}
}
