package io.flinklance.internal.table.scan;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.arrow.VectorCopy;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.SystemIndices;
import io.flinklance.table.RowBatches;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The live rows of one version, fragment by fragment. */
public final class TableScan implements RowBatches {
    private final TableContext table;
    private final Manifest manifest;
    private final LanceSchema projection;
    private final FileResolver resolver;
    private final Iterator<Fragment> fragments;
    private final BufferAllocator allocator = Allocators.create();
    private @Nullable FragmentReader reader;
    private RoaringBitmap deleted = new RoaringBitmap();
    private boolean blobContents;
    private long nextRow;
    private long physicalRows;
    private @Nullable VectorSchemaRoot current;

    public TableScan(TableContext table, Manifest manifest, LanceSchema projection) {
        this(table, manifest, projection, manifest.fragments());
    }

    /** Only these fragments, in this order. */
    public TableScan(TableContext table, Manifest manifest, LanceSchema projection, Iterable<Fragment> fragments) {
        this.table = table;
        this.manifest = manifest;
        this.projection = projection;
        SystemIndices.requireNoLoggedRows(manifest, table.uri());
        this.resolver = table.resolver(manifest, projection);
        this.fragments = fragments.iterator();
    }

    /** Makes blob columns hold their bytes, as writers take them, instead of descriptors. */
    public TableScan withBlobContents() {
        blobContents = true;
        return this;
    }

    @Override
    public Schema schema() {
        return blobContents ? projection.toWritableArrow() : projection.toArrow();
    }

    @Override
    public @Nullable VectorSchemaRoot next() {
        closeBatch();
        while (true) {
            nextRow = nextRow < physicalRows ? deleted.nextAbsentValue((int) nextRow) : physicalRows;
            if (reader != null && nextRow < physicalRows) {
                current = readLive(reader);
                return current;
            }
            closeReader();
            if (!fragments.hasNext()) {
                return null;
            }
            open(fragments.next());
        }
    }

    private void open(Fragment fragment) {
        deleted = Deletions.read(table, manifest.basePaths(), fragment);
        reader = new FragmentReader(
                table, manifest.basePaths(), fragment, resolver.filesOf(fragment), projection, blobContents, allocator);
        nextRow = 0;
        physicalRows = fragment.physicalRows();
        reader.expect(0, physicalRows);
    }

    private VectorSchemaRoot readLive(FragmentReader from) {
        long first = nextRow;
        VectorSchemaRoot batch = from.readSome(first, physicalRows - first);
        int count = batch.getRowCount();
        nextRow += count;
        if (!deleted.intersects(first, first + count)) {
            return batch;
        }
        try (batch) {
            int[] live = IntStream.range(0, count)
                    .filter(row -> !deleted.contains((int) (first + row)))
                    .toArray();
            return VectorCopy.take(batch, live, allocator);
        }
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
