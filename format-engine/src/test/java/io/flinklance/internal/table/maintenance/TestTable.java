package io.flinklance.internal.table.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.group.GroupCache;
import io.flinklance.internal.table.log.ManifestLocation;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Overlay;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.ExpiryResult;
import io.flinklance.maintenance.Maintenance;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.roaringbitmap.RoaringBitmap;

/** A table of the columns id, c1 and c2, with one handle to maintain it and another to change it as a rival would. */
final class TestTable implements AutoCloseable {
    static final String COLUMNS = Tables.longColumns(3);
    static final LayoutLimits TINY = new LayoutLimits(2, 128, 256, 3);
    static final String FLAT = "flat";
    static final String GROUPED = "a:id;b:c1";

    /** While this is set, the tables of the test's thread lie in stores that overlap requests. So do all with -Doverlapping=true. */
    static final ThreadLocal<Boolean> OVERLAPPING = ThreadLocal.withInitial(() -> Boolean.getBoolean("overlapping"));

    final FailingStore store;
    final TableHandle writer;
    private final TableHandle maintained;
    private final AtomicLong nextId = new AtomicLong();

    TestTable(FailingStore store) {
        this(store, LayoutLimits.DEFAULT);
    }

    TestTable(FailingStore store, LayoutLimits limits) {
        this.store = store;
        this.writer = Tables.handle(new SubStore(store, ""), limits);
        this.maintained = Tables.handle(new SubStore(store, ""), limits);
    }

    static FailingStore storeAt(Path directory) {
        return OVERLAPPING.get() ? FailingStore.remote(directory) : FailingStore.over(directory);
    }

    /** A grouped table whose fragments, schema and row ids soon move to objects of their own. */
    static TestTable paged(Path directory, boolean stableRowIds, int fragments) {
        return new TestTable(storeAt(directory), TINY).create(GROUPED, stableRowIds, fragments);
    }

    /** Opens another handle with tiny limits and a cache of this size. */
    TableHandle open(long cacheBytes) {
        return new TableHandle(
                new TableContext(new SubStore(store, ""), Map.of(), GroupCache.isolated(cacheBytes), TINY));
    }

    static TestTable create(Path directory, String layout, int fragments) {
        return new TestTable(storeAt(directory)).create(layout, false, fragments);
    }

    /** Makes as many versions as fragments, of ten rows each. */
    TestTable create(String layout, boolean stableRowIds, int fragments) {
        TableOptions options = stableRowIds ? TableOptions.defaults().withStableRowIds() : TableOptions.defaults();
        Tables.write(
                writer,
                RowWrites.Intent.CREATE,
                layout.equals(FLAT) ? options : options.withColumnGroups(layout),
                COLUMNS,
                newRows(10));
        for (int i = 1; i < fragments; i++) {
            append(10);
        }
        return this;
    }

    Maintenance maintenance() {
        return maintained.maintenance();
    }

    BackgroundMaintenance inBackground(BackgroundMaintenance.Settings settings, BufferAllocator allocator) {
        return new BackgroundMaintenance(maintained.context(), settings, FileWriteOptions::defaults, allocator);
    }

    CompactionResult compact() {
        return maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
    }

    ExpiryResult expire(int keep) {
        return expire(Retention.of(keep, null));
    }

    ExpiryResult expire(Retention retention) {
        return maintenance().expire(retention, false, Progress.NONE);
    }

    long append(int rows) {
        return Tables.append(writer, COLUMNS, newRows(rows)).version();
    }

    void delete(long fragment, int... offsets) {
        Tables.commit(writer, draft -> draft.delete(fragment, RoaringBitmap.bitmapOf(offsets)));
    }

    void fill(long fragment, String column, long firstValue) {
        Tables.commit(writer, draft -> fill(draft, fragment, column, firstValue));
    }

    /** Gives a column of a fragment rising values. */
    static void fill(Draft draft, long fragment, String column, long firstValue) {
        draft.replaceColumns(
                fragment,
                write(draft, column, firstValue, draft.fragment(fragment).physicalRows()),
                null);
    }

    /** Gives the first rows of a fragment rising values, in an overlay. */
    static void overlay(Draft draft, long fragment, String column, int level, int rows) {
        RoaringBitmap covered = RoaringBitmap.bitmapOfRange(0, rows);
        draft.replaceColumns(
                fragment, write(draft, column, -rows, rows).asOverlay(Overlay.of(level, covered)), covered);
    }

    static DataFile write(Draft draft, String column, long firstValue, long rows) {
        LanceSchema schema = draft.schema().select(List.of(column));
        List<List<Long>> values = LongStream.range(0, rows)
                .mapToObj(offset -> List.of(firstValue + offset))
                .toList();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, values);
                FragmentWriter file = FragmentWriter.ofOneFile(
                        draft.table().store(), schema, FileWriteOptions.defaults(draft.fileVersion()), allocator)) {
            file.write(batch);
            return file.finish().get(0).rootFiles().get(0);
        }
    }

    Manifest latest() {
        return writer.context().latest();
    }

    List<Long> versions() {
        return writer.context().log().all().stream()
                .map(ManifestLocation::version)
                .toList();
    }

    List<List<Object>> rows() {
        return Tables.rows(writer.latest());
    }

    List<List<Object>> rows(long version) {
        return Tables.rows(writer.checkout(version));
    }

    /** The id, created-at and last-updated version of every live row. */
    List<List<Long>> lineage(long version) {
        Manifest manifest = writer.context().manifest(version);
        List<List<Long>> rows = new ArrayList<>();
        for (Fragment fragment : manifest.fragments()) {
            RoaringBitmap deleted = Deletions.read(writer.context(), manifest.basePaths(), fragment);
            long[] ids = RowIdCodec.rowIds(fragment);
            long[] created = RowIdCodec.createdAt(fragment);
            long[] updated = RowIdCodec.updatedAt(fragment);
            for (int row = 0; row < ids.length; row++) {
                if (!deleted.contains(row)) {
                    rows.add(List.of(ids[row], created[row], updated[row]));
                }
            }
        }
        return rows;
    }

    List<String> files(String directory) {
        return ObjectStores.listTree(store, directory).stream()
                .map(ObjectInfo::key)
                .toList();
    }

    /** Checks through a new handle, which has nothing cached. */
    void assertSound() {
        try (TableHandle fresh = Tables.handle(new SubStore(store, ""))) {
            assertThat(fresh.maintenance().verify(true, Progress.NONE).problems())
                    .isEmpty();
        }
    }

    @Override
    public void close() {
        writer.close();
        maintained.close();
        store.close();
    }

    private List<List<Object>> newRows(int count) {
        long first = nextId.getAndAdd(count);
        return Tables.longs(first, first + count, 3);
    }
}
