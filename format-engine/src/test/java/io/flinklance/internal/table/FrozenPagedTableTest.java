package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.ChangeKind;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FrozenSample;
import io.flinklance.testing.GroupedObjects;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A table as revision 2 of the grouped layout stored it, with stable row ids and tiny pages. It began with 11 columns of
 * {@link Tables#longs}, each in a group of its own but c10.
 *
 * <ul>
 *   <li>Versions 1 to 5 add a fragment of the ids below 400, and then fragments of two ids up to 429.
 *   <li>Version 6 computes the column twice, and version 7 deletes the ids 5, 402 and 403.
 *   <li>Versions 8 to 14 give the first fragment overlays: two of c1, and one each of c10, of the added column late and of
 *       c2.
 *   <li>Versions 15 to 18 rename c3, drop c4, delete the id 410 and append the id 430 alone.
 * </ul>
 */
class FrozenPagedTableTest {
    private static final long NEWEST = 18;

    private Path path;
    private TableHandle table;

    @BeforeEach
    void unpack(@TempDir Path directory) {
        path = FrozenSample.GROUPED_REVISION_2.unpackInto(directory);
        table = Tables.handle(path);
    }

    @AfterEach
    void close() {
        table.close();
    }

    private static List<List<Object>> newestRows() {
        List<List<Object>> rows = new ArrayList<>();
        LongStream.range(0, 430)
                .filter(id -> !Set.of(5L, 402L, 403L, 410L).contains(id))
                .forEach(id -> {
                    List<Object> row =
                            new ArrayList<>(Tables.longs(id, id + 1, 11).get(0));
                    if (id == 300 || (id % 17 == 1 && id < 340)) {
                        row.set(1, id == 1 ? 42 : -id);
                    } else if (id == 7 || id == 11) {
                        row.set(id == 7 ? 10 : 2, -id);
                    }
                    row.remove(4);
                    row.add(2 * id);
                    row.add(id == 9 ? Long.valueOf(-9) : null);
                    rows.add(row);
                });
        rows.add(onlyId(430));
        return rows;
    }

    private static List<Object> onlyId(long id) {
        Object[] row = new Object[12];
        row[0] = id;
        return Arrays.asList(row);
    }

    @Test
    void itHasEveryFeatureAndOpensWhole() {
        assertThat(GroupedObjects.featuresOf(table.context(), NEWEST)).containsExactly(GroupedObjects.Feature.values());
        assertThat(table.context().latest().schema().names())
                .containsExactly("id", "c1", "c2", "renamed", "c5", "c6", "c7", "c8", "c9", "c10", "twice", "late");
        assertThat(Tables.rows(table.latest())).isEqualTo(newestRows());
        assertThat(Tables.rows(table.checkout(5))).isEqualTo(Tables.longs(0, 430, 11));
        assertThat(table.maintenance().verify(true, Progress.NONE).problems()).isEmpty();
    }

    @Test
    void rowIdsAndRowVersionsAreAsWritten() {
        Fragment first = table.context().latest().fragments().first();
        assertThat(RowIdCodec.rowIds(first)).isEqualTo(LongStream.range(0, 400).toArray());
        assertThat(RowIdCodec.createdAt(first)).containsOnly(1);
        assertThat(RowIdCodec.updatedAt(first)).startsWith(6, 9, 6, 6, 6, 6, 6, 10, 6, 12, 6, 13, 6);

        Fragment later = table.context().latest().fragment(15);
        assertThat(RowIdCodec.rowIds(later)).containsExactly(428, 429);
        assertThat(RowIdCodec.createdAt(later)).containsOnly(4);
        assertThat(RowIdCodec.updatedAt(later)).containsOnly(6);
    }

    @Test
    void itsChangesAreThoseThatWereMade() {
        List<String> seen = new ArrayList<>();
        try (TableChanges changes = table.changes(9, NEWEST, List.of("id", "c1"))) {
            for (ChangedRows batch = changes.next(); batch != null; batch = changes.next()) {
                List<List<Object>> rows = ArrowAssert.rows(batch.rows());
                List<ChangeKind> kinds = batch.kinds();
                for (int row = 0; row < rows.size(); row++) {
                    seen.add(batch.version() + " " + kinds.get(row).symbol() + rows.get(row));
                }
            }
        }
        assertThat(seen)
                .containsExactly(
                        "9 -U[1, -1]",
                        "9 +U[1, 42]",
                        "9 -U[300, 1300]",
                        "9 +U[300, -300]",
                        "17 -D[410, 1410]",
                        "18 +I[430, null]");
    }

    @Test
    void itTakesCommitsAndStockLanceReadsItOnceFlat() {
        Tables.append(table, "id int64", Tables.longs(431, 432, 1));
        table.maintenance().expire(Retention.of(1, null), false, Progress.NONE);
        table.ungroup();

        List<List<Object>> expected = newestRows();
        expected.add(onlyId(431));
        assertThat(StockLance.at(path).rows()).isEqualTo(expected);
    }
}
