package io.flinklance.benchmarks.remote;

import static io.flinklance.benchmarks.remote.Fixtures.ALLOCATOR;
import static java.util.Objects.requireNonNull;

import io.flinklance.benchmarks.proxy.Meter;
import io.flinklance.internal.connector.CommitReport;
import io.flinklance.internal.connector.MutationWriter;
import io.flinklance.internal.connector.WriteColumns;
import io.flinklance.internal.connector.WriteCommitter;
import io.flinklance.internal.connector.WriteResult;
import io.flinklance.internal.connector.model.FillSettings;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.mutate.Staging;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;

/** The commit that publishes a vector for each row of a fragment, from files that were staged in random order. */
final class FillCase {
    static final int ROWS = 80_000;
    static final int FILES = 96;
    static final String STAGED_BYTES = "staged bytes";

    private static final int DIMENSIONS = 768;
    private static final String COLUMN = "embedding";
    private static final LanceSchema FILLED =
            new LanceSchema(List.of(LanceField.of(0, COLUMN, "fixed_size_list:float:" + DIMENSIONS, true)));

    private FillCase() {}

    static void run(Meter meter, Fixtures fixtures, int rows, int files) throws Exception {
        String uri = fixtures.upload(table -> fixtures.create(table, 1, rows));
        List<Integer> order = new ArrayList<>(IntStream.range(0, rows).boxed().toList());
        Collections.shuffle(order, new Random(1));
        List<WriteResult> results = new ArrayList<>();
        try (SinkTask writer = new SinkTask(uri, meter.direct(), FILLED)) {
            WriteColumns columns = writer.match(FILLED);
            for (int file = 0; file < files; file++) {
                results.add(stage(writer, columns, order.subList(rows * file / files, rows * (file + 1) / files)));
            }
        }
        try (ObjectStore store = ObjectStores.open(uri, meter.direct().options())) {
            List<ObjectInfo> staged = ObjectStores.listTree(store, Staging.DIRECTORY);
            meter.report(STAGED_BYTES, (double)
                    staged.stream().mapToLong(ObjectInfo::size).sum());
        }
        try (SinkTask task = new SinkTask(uri, meter.delayed(), FILLED);
                WriteCommitter committer = WriteCommitter.ofFills(task.table(), settings(), ALLOCATOR)) {
            meter.time(() -> {
                CommitReport report = SinkTask.commit(committer, results);
                Fixtures.check(
                        "the published rows", requireNonNull(report.counts()).published(), (long) rows);
            });
        }
        try (LanceTable table = fixtures.openDirectly(uri);
                RowBatches scan = table.latest().scan()) {
            Fixtures.check("the rows with the right vector", countRight(scan), rows);
        }
    }

    private static FillSettings settings() {
        return new FillSettings(
                Set.of(COLUMN),
                Duration.ofMinutes(1),
                false,
                "",
                true,
                version -> SinkTask.OPTIONS.fileOptions(version, SinkTask.OPTIONS.memoryBudget() / 2),
                SinkTask.INDEX_DIRECTORY,
                InstantSource.system());
    }

    /** In fragment 0 of version 1, a row's address is its id. */
    private static WriteResult stage(SinkTask task, WriteColumns columns, List<Integer> ids) {
        try (MutationWriter out = MutationWriter.ofFills(task.table(), FileVersion.V2_2, ALLOCATOR);
                VectorSchemaRoot batch = VectorSchemaRoot.create(FILLED.toWritableArrow(), ALLOCATOR)) {
            FixedSizeListVector vectors = (FixedSizeListVector) batch.getVector(0);
            Float4Vector items = (Float4Vector) vectors.getDataVector();
            vectors.setInitialCapacity(ids.size());
            vectors.allocateNew();
            RowTargets addresses = new RowTargets();
            for (int row = 0; row < ids.size(); row++) {
                int id = ids.get(row);
                addresses.add(id, 1);
                vectors.setNotNull(row);
                for (int i = 0; i < DIMENSIONS; i++) {
                    items.set(row * DIMENSIONS + i, item(id, i));
                }
            }
            batch.setRowCount(ids.size());
            out.write(
                    List.of(new MutationWriter.TargetedRows(columns, batch, List.of(), addresses, false)),
                    new int[ids.size()],
                    null);
            return out.finish();
        }
    }

    private static int countRight(RowBatches scan) {
        int right = 0;
        for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
            FixedSizeListVector vectors = (FixedSizeListVector) batch.getVector(COLUMN);
            Float4Vector items = (Float4Vector) vectors.getDataVector();
            for (int row = 0; row < batch.getRowCount(); row++) {
                long id = ((BigIntVector) batch.getVector("id")).get(row);
                boolean same = !vectors.isNull(row);
                for (int i = 0; i < DIMENSIONS && same; i++) {
                    same = items.get(row * DIMENSIONS + i) == item(id, i);
                }
                right += same ? 1 : 0;
            }
        }
        return right;
    }

    private static float item(long id, int index) {
        return (float) (RowTargets.hash(id, index) >>> 40) * 0x1p-24f;
    }
}
