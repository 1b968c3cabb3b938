package io.flinklance.internal.table.mutate;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.maintenance.Consumers;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What changed is told by files and row ids, never by the row versions that writers record. */
class LineageTest extends MutationTestBase {
    @Test
    void aRowThatAMergeInsertedWithAnOldCreationVersionIsAnInsertion() {
        table.stock.withStableRowIds().create(COLUMNS, Tables.longs(0, 3, 2));
        Operation merge =
                table.upserter().plan(List.of(table.upserts(COLUMNS, List.of(row(1L, 5L), row(9L, 6L)))), true);

        table.commit(draft -> {
            merge.apply(draft);
            Fragment written = draft.fragment(1);
            draft.removeFragment(1);
            long[] old = {1, 1};
            draft.addFragment(written.withLineage(RowIdCodec.of(RowIdCodec.rowIds(written), old, old)));
        });

        assertThat(RowIdCodec.createdAt(table.manifest().fragment(2))).containsOnly(1);
        assertThat(latestChanges())
                .containsExactlyInAnyOrder("UPDATE_BEFORE [1, 1001]", "UPDATE_AFTER [1, 5]", "INSERT [9, 6]");
    }

    @Test
    void theKeyInATablesSchemaIdentifiesItsRows() {
        String columns = "id int64 not null, c1 int64";
        table.stock.create(Schemas.parse(columns).withPrimaryKey(List.of("id")).toArrow(), Tables.longs(0, 3, 2));

        table.stock.upsert("id", List.of(row(1L, 5L), row(2L, 1002L)));

        assertThat(latestChanges()).containsExactly("UPDATE_BEFORE [1, 1001]", "UPDATE_AFTER [1, 5]");
    }

    @Test
    void backfillsAreSeenWhetherOrNotTheyAdvanceTheRowVersion() {
        table.stock
                .withStableRowIds()
                .create(Tables.longColumns(3), Tables.longs(0, 3, 3))
                .createIndex("id");

        table.stock.update(List.of("id", "c1"), List.of(row(0L, 7L)));
        assertThat(table.manifest().fragments()).as("updated in place").hasSize(1);
        assertThat(latestChanges()).containsExactly("UPDATE_BEFORE [0, 1000]", "UPDATE_AFTER [0, 7]");

        table.fill(table.filler(false), table.byKey("c1 int64", List.of(2L), id -> 8L));
        assertThat(latestChanges()).containsExactly("UPDATE_BEFORE [2, 1002]", "UPDATE_AFTER [2, 8]");
        assertThat(RowIdCodec.updatedAt(table.manifest().fragment(0))[2])
                .isEqualTo(table.manifest().version());
    }

    @Test
    void aConsumerMakesNoTagSoStockCleanupStrandsNoColumnFile() {
        create("flat", 1, 10);
        Filler filler = table.filler(false);
        for (long round = 0; round < 3; round++) {
            table.fill(filler, table.byKey("v int64", ids(0, 10), id -> id));
            new Consumers(table.other.context())
                    .claim("reader-" + round, table.manifest().version(), false);
        }
        assertThat(table.store.listNames("data")).hasSize(4);

        table.stock.cleanupBefore(table.stock.version());

        assertThat(table.other.maintenance().tags()).isEmpty();
        assertThat(table.store.listNames("data")).hasSize(2);
        assertThat(table.store.listNames(Staging.DIRECTORY)).isEmpty();
    }

    private List<String> latestChanges() {
        long version = table.manifest().version();
        List<String> lines = new ArrayList<>();
        try (TableChanges changes = table.other.changes(version, version, List.of("id", "c1"))) {
            for (ChangedRows rows = changes.next(); rows != null; rows = changes.next()) {
                List<List<Object>> values = ArrowAssert.rows(rows.rows());
                for (int i = 0; i < values.size(); i++) {
                    lines.add(rows.kinds().get(i).name() + " " + values.get(i));
                }
            }
        }
        return lines;
    }
}
