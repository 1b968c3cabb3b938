package io.flinklance.internal.table.mutate;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.mutate.fill.FillPart;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.table.Snapshot;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.LanceDb.IndexType;
import io.flinklance.testing.Pylance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Stock Lance's indices give right answers after values are replaced, whenever they were built. */
class IndexedMutationTest extends MutationTestBase {
    private static final String OLD_OR_NEW = "c1 IN (1003, 7004)";

    @Test
    void anOldLanceKeepsTheCoverageThatAFillLeft() {
        create(TableOptions.defaults().withFileVersion("2.1"));
        Pylance.run(table.lancePath(), "table.create_scalar_index('c1', 'BTREE')");
        table.fill(table.filler(false), replacement());

        Pylance.run(table.lancePath(), "table.delete('id = 9')");

        assertThat(Pylance.run(
                        table.lancePath(), "print(table.to_table(filter='" + OLD_OR_NEW + "')['id'].to_pylist())"))
                .containsExactly("[4]");
    }

    @ParameterizedTest
    @CsvSource({"2.0, true", "2.1, true", "2.2, false"})
    void anOldLanceReadsFileVersionsUpTo21(String version, boolean reads) {
        create(TableOptions.defaults().withFileVersion(version));
        String attempt =
                "try:\n  print(sum(table.to_table()['c1'].to_pylist()))\nexcept BaseException:\n  print('fails')";

        assertThat(Pylance.run(table.lancePath(), attempt)).endsWith(reads ? "10045" : "fails");
    }

    @Test
    void noManifestNamesAWriterVersionThatOldLanceDistrusts(@TempDir Path view) {
        create(TableOptions.defaults());

        String ours = table.manifest().header().writer().version();
        Tables.editHeader(table.other, 1, header -> header.getWriterBuilder().setVersion("0.1.0"));

        try (var released = Tables.handle(table.lancePath());
                var shown = Tables.handle(view)) {
            released.maintenance().publish(view.toString());

            assertThat(List.of(ours, shown.context().latest().header().writer().version()))
                    .allMatch(version -> version.matches("[1-9]\\d*\\.\\d+\\.\\d+"));
        }
    }

    @ParameterizedTest
    @CsvSource({"LANCE12, false", "LANCE13, false", "LANCE13, true"})
    void anIndexBuildSeesAFillThatAlsoAddsAColumn(LanceDb lance, boolean stableRowIds) {
        create(stableRowIds ? TableOptions.defaults().withStableRowIds() : TableOptions.defaults());

        assertRightAfterIndexingBeside(lance, () -> table.fill(table.filler(false), replacement(), addition()));
        assertThat(table.values("extra")).containsEntry(4L, 8L);
    }

    @ParameterizedTest
    @EnumSource
    void anIndexBuildSeesStagedValuesThatArePublishedBesideANewColumn(LanceDb lance) {
        create(TableOptions.defaults());
        Filler filler = table.filler(false);

        assertRightAfterIndexingBeside(lance, () -> {
            table.fill(filler, table.byKey("c1 int64", ids(3, 5), id -> 7000 + id));
            table.commit(filler.plan(List.of(addition()), true));
        });
    }

    @ParameterizedTest
    @CsvSource({"LANCE12, false", "LANCE12, true", "LANCE13, false", "LANCE13, true"})
    void anIndexBuildSeesAnUpsertThatAlsoAddsAColumn(LanceDb lance, boolean stableRowIds) {
        create(stableRowIds ? TableOptions.defaults().withStableRowIds() : TableOptions.defaults());
        List<List<Object>> rows = List.of(row(3L, 7003L, 1L), row(4L, 7004L, 1L));

        assertRightAfterIndexingBeside(
                lance, () -> table.upsert(table.upserter(), table.upserts("id int64, c1 int64, extra int64", rows)));
    }

    @Test
    void anIndexBuildSeesTheFirstValuesOfANullColumn() {
        Tables.append(table.other, "id int64", Tables.longs(0, 10, 1));
        table.stock.addNullColumns("c1 int64");

        assertRightAfterIndexingBeside(
                LanceDb.LANCE13, () -> table.fill(table.filler(false), replacement(), addition()));
    }

    @Test
    void theColumnsComeFirstAndAllElseGoesWithTheValues() {
        create(TableOptions.defaults());
        Operation fill = table.filler(false).plan(List.of(replacement(), addition()), true);
        Operation marked = draft -> {
            fill.apply(draft);
            draft.setConfig("marker", "set");
        };
        table.store.onCall(2, FailingStore.When.BEFORE, request -> request.key().startsWith("_transactions/"), () -> {
            throw new IllegalStateException("killed");
        });

        assertThatThrownBy(() -> table.commit(marked)).hasMessage("killed");
        assertThat(table.manifest().config()).doesNotContainKey("marker");
        assertThat(table.stock.query("id = 4")).containsExactly(row(4L, 1004L, null));

        table.commit(marked);
        assertThat(table.manifest().config()).containsKey("marker");
        assertThat(table.stock.query("id = 4")).containsExactly(row(4L, 7004L, 8L));
        assertThat(operations()).containsExactly("Overwrite", "Merge", "Update");
    }

    @Test
    void aFillOfNewColumnsAloneIsOneVersion() {
        create(TableOptions.defaults());

        table.fill(table.filler(false), addition());

        assertThat(operations()).containsExactly("Overwrite", "Merge");
    }

    private List<String> operations() {
        return table.other.snapshots().list().stream()
                .map(Snapshot::transaction)
                .map(transaction -> transaction.orElseThrow().operation())
                .toList();
    }

    private void assertRightAfterIndexingBeside(LanceDb lance, Runnable change) {
        LanceDb.Table judged = lance.at(table.lancePath());

        judged.overtakenBy(change).createIndex("c1", IndexType.BTREE);

        assertThat(judged.query(OLD_OR_NEW)).extracting(row -> row.get(0)).containsExactly(4L);
    }

    private void create(TableOptions options) {
        Tables.write(table.other, RowWrites.Intent.CREATE, options, Tables.longColumns(2), Tables.longs(0, 10, 2));
    }

    private FillPart replacement() {
        return table.byKey("c1 int64", ids(0, 10), id -> 7000 + id);
    }

    private FillPart addition() {
        return table.byKey("extra int64", ids(0, 10), id -> 2 * id);
    }
}
