package io.flinklance.benchmarks.day;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.commit.SchemaBinding;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.group.GroupSpec;
import io.flinklance.internal.table.maintenance.BackgroundMaintenance;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.ScanSpec;
import io.flinklance.internal.table.scan.TableScan;
import io.flinklance.maintenance.Retention;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.roaringbitmap.RoaringBitmap;

/**
 * Does what a sink does at each checkpoint, with no pause between checkpoints: every writer finishes a file, one commit
 * adds them all, and maintenance runs in the background. Maintenance and the reader run beside the commits, but may
 * fall no more than {@link #MAX_LAG} commits behind, since on a real day they would have ten seconds for each.
 */
final class SimulatedDay implements AutoCloseable {
    private static final int MAX_LAG = 10;
    private static final int COLUMNS = 10;
    private static final FileVersion FILE_VERSION = FileVersion.V2_1;

    /** @param layout {@code flat} or a column-groups setting */
    record Setup(String layout, int writers, int rowsPerFile, int keptVersions, Map<String, String> storage) {}

    /** A stretch of commits, and the state of things at its end. */
    record Period(
            List<Double> commitSeconds, int mostFragments, int versions, int files, long storedBytes, long heapBytes) {}

    private final Setup setup;
    private final TableContext table;
    private final BufferAllocator allocator = Allocators.create();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final WriteSchema schema;
    private final BackgroundMaintenance maintenance;
    private final TailingReader reader;
    private CompletableFuture<Void> reading = CompletableFuture.completedFuture(null);
    private long rows;

    SimulatedDay(String uri, Setup setup) {
        this.setup = setup;
        this.table = TableContext.open(uri, setup.storage());
        WriteSchema first = WriteSchema.of(null, columns());
        new Committer(table).commit(draft -> {
            draft.startAfresh(FILE_VERSION);
            if (!setup.layout().equals("flat")) {
                draft.expectGroups(GroupSpec.parse(setup.layout()));
            }
            first.bind(draft, true);
        });
        this.schema = WriteSchema.of(table.latest(), columns());
        this.reader = new TailingReader(table.openOther(uri));
        this.maintenance = new BackgroundMaintenance(
                table,
                new BackgroundMaintenance.Settings(true, Retention.of(setup.keptVersions(), null), null, Duration.ZERO),
                FileWriteOptions::defaults,
                allocator);
    }

    Period run(int commits) {
        List<Double> seconds = new ArrayList<>();
        int mostFragments = 0;
        for (int commit = 1; commit <= commits; commit++) {
            WriteSchema current = new WriteSchema(table.latest().version(), schema.schema(), schema.firstNewId());
            List<Fragment> written = writeFiles();
            long start = System.nanoTime();
            new Committer(table).commit(draft -> {
                SchemaBinding binding = current.bind(draft, false);
                written.forEach(fragment -> draft.addFragment(binding.apply(fragment)));
            });
            seconds.add((System.nanoTime() - start) / 1e9);
            mostFragments = Math.max(mostFragments, table.latest().fragments().size());
            boolean mustCatchUp = commit % MAX_LAG == 0 || commit == commits;
            if (mustCatchUp) {
                awaitOthers();
            }
            maintenance.tick(Long.MAX_VALUE);
            if (reading.isDone()) {
                reading = reading.thenRunAsync(reader::catchUp, threads);
            }
        }
        awaitOthers();
        List<ObjectInfo> files = ObjectStores.listTree(table.store(), "");
        long stored = files.stream().mapToLong(ObjectInfo::size).sum();
        return new Period(seconds, mostFragments, table.log().all().size(), files.size(), stored, liveHeap());
    }

    /** @throws IllegalStateException unless the table holds, and the reader was given, every row exactly once */
    void verify() {
        Manifest last = table.latest();
        RoaringBitmap ids = new RoaringBitmap();
        try (TableScan scan =
                new TableScan(table, ScanSpec.of(last, last.schema().select(List.of("id"))))) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                BigIntVector column = (BigIntVector) batch.getVector(0);
                IntStream.range(0, batch.getRowCount()).forEach(row -> ids.add(Math.toIntExact(column.get(row))));
            }
        }
        if (last.rowCount() != rows || !ids.contains(0, rows)) {
            throw new IllegalStateException("The table does not hold each of " + rows + " rows once");
        }
        if (!reader.sawEachOnce(rows)) {
            throw new IllegalStateException("The reader was not given each of " + rows + " rows once");
        }
        if (maintenance.failures() > 0) {
            throw new IllegalStateException("Maintenance failed " + maintenance.failures() + " times");
        }
    }

    long rows() {
        return rows;
    }

    @Override
    public void close() {
        try (allocator;
                table;
                reader;
                maintenance) {
            threads.shutdownNow();
        }
    }

    private void awaitOthers() {
        reading.join();
        reader.catchUp();
        maintenance.awaitIdle();
    }

    private List<Fragment> writeFiles() {
        List<CompletableFuture<Fragment>> files = new ArrayList<>();
        for (int writer = 0; writer < setup.writers(); writer++) {
            long firstId = rows;
            rows += setup.rowsPerFile();
            files.add(CompletableFuture.supplyAsync(() -> writeFile(firstId), threads));
        }
        return files.stream().map(CompletableFuture::join).toList();
    }

    private Fragment writeFile(long firstId) {
        try (VectorSchemaRoot batch = VectorSchemaRoot.create(schema.schema().toWritableArrow(), allocator);
                FragmentWriter writer = FragmentWriter.ofOneFile(
                        table.store(), schema.schema(), FileWriteOptions.defaults(FILE_VERSION), allocator)) {
            for (int column = 0; column < COLUMNS; column++) {
                BigIntVector values = (BigIntVector) batch.getVector(column);
                values.allocateNew(setup.rowsPerFile());
                for (int row = 0; row < setup.rowsPerFile(); row++) {
                    values.set(row, (firstId + row) * (1 + column * 0x9E3779B97F4A7C15L));
                }
            }
            batch.setRowCount(setup.rowsPerFile());
            writer.write(batch);
            return writer.finish().get(0);
        }
    }

    private static LanceSchema columns() {
        return LanceSchema.fromArrow(
                new Schema(IntStream.range(0, COLUMNS)
                        .mapToObj(column ->
                                Field.nullable(column == 0 ? "id" : "c" + column, new ArrowType.Int(64, true)))
                        .toList()),
                0);
    }

    private static long liveHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
