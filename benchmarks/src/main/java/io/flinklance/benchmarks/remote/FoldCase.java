package io.flinklance.benchmarks.remote;

import io.flinklance.benchmarks.proxy.Meter;
import io.flinklance.benchmarks.wide.WideTables;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.CommitResult;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.group.GroupSpec;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import java.nio.file.Path;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** A fold of a grouped table's tail into every group, by a writer that has none of their manifests cached. */
final class FoldCase {
    static final int GROUPS = 80;

    private static final int FOLDED_FRAGMENTS = 100;
    private static final int TAIL_FRAGMENTS = 50;
    private static final int ROWS = 16;

    private FoldCase() {}

    static void run(Meter meter, Fixtures fixtures) throws Exception {
        String uri = fixtures.upload(table -> {
            WideTables wide = new WideTables(Path.of(table.uri()), GROUPS, ROWS, false);
            wide.create(FOLDED_FRAGMENTS, null, false);
            // Groups that are made together would share their manifests.
            for (int i = 0; i < GROUPS; i++) {
                GroupSpec group = GroupSpec.parse("g" + i + ":c" + i);
                new Committer(table).commit(draft -> draft.group(group));
            }
            new Committer(table).commit(Draft::fold);
            for (int i = 0; i < TAIL_FRAGMENTS; i++) {
                new Committer(table).commit(draft -> draft.addFragment(wide.newFragment()));
            }
        });
        try (TableContext table = TableContext.open(uri, meter.delayed().options())) {
            // A fold follows a commit of the same writer.
            new Committer(table).commit(draft -> draft.setConfig("benchmark.case", "fold"));
            meter.time(() -> {
                CommitResult result = new Committer(table).commit(Draft::fold);
                Fixtures.check("the groups written", result.groupsWritten(), GROUPS);
            });
        }
        try (LanceTable table = fixtures.openDirectly(uri);
                RowBatches scan = table.latest().scan()) {
            Fixtures.check("the right cells", countRight(scan), (FOLDED_FRAGMENTS + TAIL_FRAGMENTS) * ROWS * GROUPS);
        }
    }

    private static int countRight(RowBatches scan) {
        int right = 0;
        int rows = 0;
        for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
            for (int row = 0; row < batch.getRowCount(); row++, rows++) {
                for (int column = 0; column < GROUPS; column++) {
                    right += ((IntVector) batch.getVector(column)).get(row) == rows % ROWS + column ? 1 : 0;
                }
            }
        }
        return right;
    }
}
