package io.flinklance.internal.table.maintenance.compact;

import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.OverlapWindow;
import io.flinklance.internal.table.TableContext;

/** Lets small copies overlap. Each holds buffers in proportion to its size, so a large one runs alone. */
public final class CopyWindow {
    private static final long BYTES_AT_ONCE = 32 << 20;

    private CopyWindow() {}

    public static OverlapWindow of(TableContext table) {
        return OverlapWindow.ofBytes(table.store().overlap(), BYTES_AT_ONCE);
    }

    /** Returns the size to give the window. A file's size may be unknown, and its values may compress to nothing. */
    public static long sizeOf(LanceSchema columns, long rows, long storedBytes) {
        long decoded = rows * Long.BYTES * columns.fields().size();
        return Math.max(BYTES_AT_ONCE / Overlap.WIDTH, Math.max(decoded, storedBytes));
    }
}
