package io.flinklance.internal.table.scan;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.expr.RowPredicate;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.table.RowBatches;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads the tasks of a {@link ScanSpec} one after another, on the caller's thread. */
public final class TableScan implements RowBatches {
    private final TableContext table;
    private final ScanSpec spec;
    private final Iterator<ScanTask> tasks;
    private final BufferAllocator allocator;
    private long rowsLeft;
    private @Nullable FragmentReader reader;
    private @Nullable VectorSchemaRoot current;

    public TableScan(TableContext table, ScanSpec spec) {
        this.table = table;
        this.spec = spec;
        this.tasks = spec.tasks(table);
        this.rowsLeft = spec.limit();
        this.allocator = Allocators.create();
    }

    @Override
    public Schema schema() {
        return spec.blobContents()
                ? spec.projection().toWritableArrow()
                : spec.projection().toArrow();
    }

    @Override
    public @Nullable VectorSchemaRoot next() {
        closeBatch();
        while (rowsLeft > 0) {
            FragmentBatch batch = reader == null ? null : reader.next();
            if (batch == null) {
                closeReader();
                if (!tasks.hasNext()) {
                    break;
                }
                open(tasks.next());
                continue;
            }
            // The scan holds the columns already, so that it frees them if the predicate fails.
            current = batch.columns();
            batch.retainMatching(spec.predicate());
            if (batch.size() > rowsLeft) {
                int firstBeyondLimit = batch.row((int) rowsLeft);
                batch.retain(row -> row < firstBeyondLimit);
            }
            if (batch.size() > 0) {
                rowsLeft -= batch.size();
                current = batch.extract(allocator);
                return projected(current);
            }
            closeBatch();
        }
        return null;
    }

    private void open(ScanTask task) {
        RoaringBitmap deleted = Deletions.read(table, task.bases(), task.fragment());
        long end = task.fragment().physicalRows();
        if (rowsLeft < task.fragment().liveRows() && spec.predicate().equals(RowPredicate.ALWAYS)) {
            end = RoaringBitmap.flip(deleted, 0L, end).select((int) rowsLeft - 1) + 1L;
        }
        reader = new FragmentReader(table, task, allocator);
        reader.selectRange(0, end, deleted);
    }

    /** Hides the columns that only the predicate needed. */
    private VectorSchemaRoot projected(VectorSchemaRoot batch) {
        int count = spec.projection().fields().size();
        List<FieldVector> vectors = batch.getFieldVectors();
        return vectors.size() == count
                ? batch
                : new VectorSchemaRoot(
                        batch.getSchema().getFields().subList(0, count),
                        vectors.subList(0, count),
                        batch.getRowCount());
    }

    private void closeBatch() {
        if (current != null) {
            current.close();
            current = null;
        }
    }

    private void closeReader() {
        if (reader != null) {
            reader.close();
            reader = null;
        }
    }

    @Override
    public void close() {
        closeBatch();
        closeReader();
        allocator.close();
    }
}
