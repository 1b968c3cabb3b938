package io.flinklance.benchmarks.day;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.LazySnapshots;
import io.flinklance.internal.table.changes.ChangeFeed;
import io.flinklance.internal.table.maintenance.Consumers;
import io.flinklance.table.ChangeKind;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import java.util.List;
import org.apache.arrow.vector.BigIntVector;
import org.roaringbitmap.RoaringBitmap;

/** Follows a table from its first version under a consumer id, and notes each row id that it is given. */
final class TailingReader implements AutoCloseable {
    private static final String CONSUMER = "tail";

    private final TableContext table;
    private final Consumers consumers;
    private final TableChanges changes;
    private final RoaringBitmap ids = new RoaringBitmap();
    private long changeCount;

    /** Takes over the table. */
    TailingReader(TableContext table) {
        this.table = table;
        this.consumers = new Consumers(table);
        consumers.claim(CONSUMER, 1, false);
        this.changes = new ChangeFeed(table, new LazySnapshots(table), 1, Long.MAX_VALUE, List.of("id"));
    }

    void catchUp() {
        long version = 0;
        for (ChangedRows batch = changes.next(); batch != null; batch = changes.next()) {
            BigIntVector column = (BigIntVector) batch.rows().getVector(0);
            for (int row = 0; row < batch.kinds().size(); row++) {
                if (batch.kinds().get(row) == ChangeKind.INSERT) {
                    ids.add(Math.toIntExact(column.get(row)));
                }
            }
            changeCount += batch.kinds().size();
            version = batch.version();
        }
        if (version > 0) {
            consumers.advance(CONSUMER, version + 1, false, Long.MAX_VALUE, null);
        }
        ids.runOptimize();
    }

    /** Whether it was given an insertion for each id from 0 to {@code rows - 1}, and nothing else. */
    boolean sawEachOnce(long rows) {
        return changeCount == rows && ids.contains(0, rows);
    }

    @Override
    public void close() {
        try (table) {
            changes.close();
        }
    }
}
