package io.flinklance.benchmarks.wide;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.CommitMarker;
import io.flinklance.internal.connector.MutationWriter;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.TargetTable;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.connector.WriteColumns;
import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteOptions;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.connector.model.WriterInput;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.ScanTask;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** Fills cells of a few large fragments, as one checkpoint of a sink whose input goes on. */
final class CellFills {
    private static final int FRAGMENTS = 4;
    private static final int ROWS = 300_000;
    static final int ALL_CELLS = FRAGMENTS * ROWS;

    private static final WriteOptions OPTIONS = new WriteOptions(
            FileVersion.V2_2,
            false,
            null,
            null,
            null,
            FragmentWriter.DEFAULT_MAX_ROWS,
            FragmentWriter.DEFAULT_MAX_BYTES,
            64 << 20,
            false,
            null);

    private final Path directory;
    private final TableContext table;
    private final List<Long> fragmentIds = new ArrayList<>();

    /**
     * @param bytes all that was written, data and metadata
     * @param visible the share of the cells that a scan showed right after the commit
     */
    record Filled(long bytes, double seconds, double visible) {}

    /** Appends the large fragments, which have values in the first columns, and moves them out of the root. */
    CellFills(Path directory, TableContext table, int columns) {
        this.directory = directory;
        this.table = table;
        WideTables files = new WideTables(directory, columns, ROWS, false);
        for (int i = 0; i < FRAGMENTS; i++) {
            Fragment fragment = files.newFragment();
            new Committer(table).commit(draft -> fragmentIds.add(draft.addFragment(fragment)));
        }
        new Committer(table).commit(draft -> draft.fold());
    }

    /** Gives random cells of a column random values. These are negative, unlike those that it has. */
    Filled fill(String column, int count) throws InterruptedException {
        Random random = new Random(count);
        int[] cells = count == ALL_CELLS
                ? IntStream.range(0, count).toArray()
                : random.ints(0, ALL_CELLS).distinct().limit(count).toArray();
        int[] values = random.ints(count, Integer.MIN_VALUE, 0).toArray();
        CountingStore store =
                new CountingStore(ObjectStores.open(directory.toString(), WideTables.storageOptions(false)));
        long began = System.nanoTime();
        try (OpenTable opened = OpenTable.isolated(store)) {
            commit(opened, column, cells, values);
            double seconds = (System.nanoTime() - began) / 1e9;
            int[] stored = scan(column);
            long visible = IntStream.range(0, count)
                    .filter(i -> stored[cells[i]] == values[i])
                    .count();
            return new Filled(store.bytesWritten(""), seconds, (double) visible / count);
        }
    }

    private void commit(OpenTable opened, String column, int[] cells, int[] values) throws InterruptedException {
        TargetTable target = new TargetTable(
                opened, OPTIONS, new WriterInput(Set.of(column), false, 0), Instant.now(), names -> false);
        VersionDetails newest = target.newest();
        target.follow(newest);
        Manifest read = table.latest();
        WriteColumns columns = target.match(newest, read.schema().select(List.of(column)));
        FillSettings settings = new FillSettings(
                Set.of(column),
                Duration.ofHours(1),
                false,
                "",
                false,
                FileWriteOptions::defaults,
                directory,
                InstantSource.system());
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows = VectorSchemaRoot.create(columns.schema().toWritableArrow(), allocator);
                MutationWriter writer = MutationWriter.ofFills(target, FileVersion.V2_2, allocator);
                WriteCommitter committer = WriteCommitter.ofFills(target, settings, allocator)) {
            RowTargets addresses = new RowTargets();
            for (int i = 0; i < cells.length; i++) {
                addresses.add((fragmentIds.get(cells[i] / ROWS) << Integer.SIZE) | (cells[i] % ROWS), read.version());
                ((IntVector) rows.getVector(0)).setSafe(i, values[i]);
            }
            rows.setRowCount(cells.length);
            writer.write(
                    List.of(new MutationWriter.TargetedRows(columns, rows, List.of(), addresses, false)),
                    new int[cells.length],
                    null);
            committer.commit(List.of(writer.finish()), new NoMarker(), false, false);
        }
    }

    private int[] scan(String column) {
        Manifest newest = table.latest();
        LanceSchema schema = newest.schema().select(List.of(column));
        IntStream.Builder values = IntStream.builder();
        for (long id : fragmentIds) {
            Fragment fragment = Objects.requireNonNull(newest.fragment(id));
            ScanTask task =
                    ScanTask.of(newest, fragment, table.resolver(newest, schema).filesOf(fragment), schema);
            try (BufferAllocator allocator = Allocators.create();
                    FragmentReader reader = new FragmentReader(table, task, allocator)) {
                reader.selectRange(0, ROWS).forEach(batch -> {
                    IntVector vector = (IntVector) batch.columns().getVector(0);
                    IntStream.range(0, batch.size())
                            .forEach(row -> values.add(vector.isNull(row) ? 0 : vector.get(row)));
                });
            }
        }
        return values.build().toArray();
    }

    /** No commit is repeated here, so none needs to be recognised. */
    private record NoMarker() implements CommitMarker {
        @Override
        public boolean isIn(@Nullable VersionDetails base) {
            return false;
        }

        @Override
        public void addTo(long version, Map<String, String> config, BiConsumer<String, @Nullable String> edit) {}

        @Override
        public Map<String, String> properties() {
            return Map.of();
        }
    }
}
