package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.CapturedLog;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.event.Level;

class RowIdGrowthTest {
    /** With a run for each, their creation versions take 0.29 MiB. */
    private static final int ROWS = 30_000;

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"group", "upgrade"})
    void aCommitWarnsAtEachDoublingUntilItsAdviceIsTaken(String command) {
        boolean flat = command.equals("group");
        LayoutLimits limits = flat ? LayoutLimits.DEFAULT : LayoutLimits.DEFAULT.withRevision(1);
        TableOptions options = TableOptions.defaults().withStableRowIds();
        try (TableHandle table = Tables.handle(ObjectStores.open(directory.toString(), Tables.NO_FSYNC), limits);
                CapturedLog log = CapturedLog.start()) {
            Tables.write(
                    table,
                    RowWrites.Intent.CREATE,
                    flat ? options : options.withColumnGroups("auto"),
                    "id int64",
                    Tables.longs(0, ROWS, 1));
            Manifest first = table.context().latest();
            DataFile file = table.context()
                    .resolver(first, first.schema())
                    .filesOf(first.fragment(0))
                    .get(0);
            grow(table, file, 3);
            assertThat(log.messages(Level.WARN)).isEmpty();

            grow(table, file, 9);
            List<String> warnings = log.messages(Level.WARN, RowIdGrowth.class);
            assertThat(warnings)
                    .hasSize(2)
                    .allMatch(line -> line.contains(table.context().uri()) && line.contains("Run '" + command + "'"));
            assertThat(warnings.get(0)).contains("1.1 MiB");
            assertThat(warnings.get(1)).contains("2.0 MiB");

            if (flat) {
                table.group("auto");
            } else {
                Tables.commit(table, Draft::upgrade);
            }
            grow(table, file, 4);
            assertThat(log.messages(Level.WARN)).isEqualTo(warnings);
            assertThat(Tables.commit(table, draft -> draft.setConfig("key", "value"))
                            .metadataBytes())
                    .isLessThan(16 << 10);
        }
    }

    private static void grow(TableHandle table, DataFile file, int commits) {
        long[] created = LongStream.range(0, ROWS).map(i -> 1 + i % 2).toArray();
        for (int i = 0; i < commits; i++) {
            Tables.commit(table, draft -> {
                long first = draft.takeRowIds(ROWS);
                long[] ids = LongStream.range(first, first + ROWS).toArray();
                draft.addFragment(
                        Fragment.unassigned(ROWS, file).withLineage(RowIdCodec.of(ids, created, draft.version())));
            });
        }
    }
}
