package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A table as revision 1 of the grouped layout stored it. The files must never be regenerated. */
class FrozenGroupedTableTest {
    @TempDir
    Path directory;

    @Test
    void revisionOneOpensWholeAndTakesCommits() throws Exception {
        Path frozen =
                Path.of(getClass().getResource("/frozen/grouped-revision-1").toURI());
        try (Stream<Path> files = Files.walk(frozen)) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, directory.resolve(frozen.relativize(file).toString()));
            }
        }
        try (TableHandle table = Tables.handle(directory)) {
            assertThat(table.snapshots().list())
                    .extracting(snapshot -> snapshot.transaction().orElseThrow().operation())
                    .containsExactly("Overwrite", "Append", "Fold", "Append", "Fold", "Delete", "Merge", "Append");
            assertThat(table.snapshots().list())
                    .extracting(snapshot -> Tables.rows(snapshot.checkout(), "id", "c1", "c2"))
                    .containsExactlyElementsOf(Stream.of(
                                    new int[][] {{0, 2}, {0, 6}, {0, 6}, {0, 7}, {0, 7}, {1, 7}, {1, 7}, {1, 8}})
                            .map(ids -> Tables.longs(ids[0], ids[1], 3))
                            .toList());
            GroupRef first = table.context().latest().groups().refs().get(0);
            assertThat(table.context().groupManifests().keysOf(first)).hasSize(2);

            Tables.append(table, "id int64", Tables.longs(8, 9, 1));
            table.ungroup();
            assertThat(StockLance.at(directory).rows("twice"))
                    .extracting(row -> row.get(0))
                    .containsExactly(2L, 4L, 6L, 8L, 10L, 12L, null, null);
        }
    }
}
