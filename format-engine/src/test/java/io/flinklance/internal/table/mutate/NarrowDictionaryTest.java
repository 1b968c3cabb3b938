package io.flinklance.internal.table.mutate;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.LanceException;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.util.Text;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lance gives each batch one dictionary, which the index type must be able to number. */
class NarrowDictionaryTest extends MutationTestBase {
    private static final String CATEGORY = "c dict:string:int8:false";
    private static final String CATEGORIES = "id int64, " + CATEGORY;

    @ParameterizedTest
    @CsvSource({
        "2.0, int8, 200, 2",
        "2.1, int8, 200, 2",
        "2.2, int8, 200, 2",
        "2.2, int8, 128, 1",
        "2.2, uint8, 256, 1",
        "2.2, uint8, 600, 3",
        "2.2, int16, 33000, 2",
        "2.1, uint16, 66000, 2"
    })
    void anAppendStartsANewFragmentWhenTheIndexTypeIsFull(String version, String index, int count, int fragments) {
        create(version, "id int64, c dict:string:" + index + ":false", rows(0, count, id -> "k" + id));

        assertLanceReadsOurRows(count);
        assertThat(table.manifest().fragments()).hasSize(fragments);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1", "2.2"})
    void nullsNumbersAndNestedDictionariesCountToo(String version) {
        create(
                version,
                "id int64, n dict:int64:int8:false, tags list<dict:string:int8:false>,"
                        + " s struct<d: dict:string:uint8:false>",
                ids(0, 700).stream()
                        .map(id -> row(
                                id,
                                id % 9 == 0 ? null : id / 2,
                                id % 7 == 0 ? null : id > 400 ? List.of() : Arrays.asList("a" + id, null, "b"),
                                row("d" + id)))
                        .toList());

        assertLanceReadsOurRows(700);
    }

    /** Lance fails to merge the dictionaries of two pages long before their distinct values pass the limit. */
    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.2"})
    void aLargeFileOfFewValuesStaysOneFragment(String version) {
        String padding = "x".repeat(600);
        create(version, CATEGORIES, rows(0, 30_000, id -> id % 500 == 0 ? null : padding + id % 127));

        assertLanceReadsOurRows(30_000);
        assertThat(table.manifest().fragments()).hasSize(1);
    }

    @Test
    void aLongRunOfNullsDoesNotCutTheDictionaryInTwo() {
        create("2.2", CATEGORIES, rows(0, 300_000, id -> id < 128 || id >= 299_800 ? "k" + id % 128 : null));

        assertThat(table.stock.query("c IS NOT NULL")).hasSize(328);
    }

    @Test
    void aRowThatNoFileCanHoldIsRefused() {
        List<Object> tags = ids(0, 129).stream().<Object>map(id -> "k" + id).toList();

        assertThatThrownBy(() -> create("2.2", "tags list<dict:string:int8:false>", List.of(row(tags))))
                .isInstanceOf(LanceException.class)
                .hasMessageContainingAll("'tags.item'", "128", "int8");
    }

    @ParameterizedTest
    @EnumSource
    void lanceDbReadsAnUpsertOfManyValues(LanceDb lance) {
        LanceDb.Table judged = lance.at(table.lancePath());
        create("2.2", CATEGORIES, rows(0, 100, id -> "old" + id));

        table.upsert(table.upserter(), table.upserts(CATEGORIES, rows(50, 350, id -> "k" + id)));

        assertThat(judged.rows()).hasSize(350).isEqualTo(Tables.rows(table.other.latest()));
        assertLanceReadsOurRows(350);
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "a:id"})
    void compactionMergesOnlyWhatOneDictionaryHolds(String layout) {
        create(
                layout.equals("flat")
                        ? TableOptions.defaults()
                        : TableOptions.defaults().withColumnGroups(layout),
                CATEGORIES,
                rows(0, 100, id -> "a" + id));
        Tables.append(table.other, CATEGORIES, rows(100, 200, id -> "a" + id % 100));
        Tables.append(table.other, CATEGORIES, rows(200, 300, id -> "b" + id % 100));
        Tables.append(table.other, CATEGORIES, rows(300, 350, id -> "b" + id % 100));
        Tables.append(table.other, CATEGORIES, rows(350, 450, id -> "c" + id));

        compact();

        assertThat(table.manifest().fragments()).extracting(Fragment::liveRows).containsExactly(100L, 200L, 150L);
        table.other.ungroup();
        assertLanceReadsOurRows(450);
    }

    @Test
    void aCompactionGivesWayToAFillThatBringsTooManyValues() {
        create("2.2", CATEGORIES, rows(0, 100, id -> "a" + id));
        Tables.append(table.other, CATEGORIES, rows(100, 200, id -> "a" + id % 100));
        try (FailingStore store = FailingStore.over(table.lancePath())) {
            store.onCall(
                    1,
                    FailingStore.When.BEFORE,
                    request -> request.key().startsWith("_transactions/"),
                    () -> fill(table.filler(false), ids(100, 200)));

            Tables.handle(store).maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
        }

        assertLanceReadsOurRows(200);
        assertThat(table.values("c")).containsEntry(150L, "k150");
    }

    @Test
    void aFillMayBringManyValuesAsLongAsEachFragmentGetsFew() {
        create("2.2", CATEGORIES, rows(0, 100, id -> null));
        Tables.append(table.other, CATEGORIES, rows(100, 200, id -> null));
        Tables.append(table.other, CATEGORIES, rows(200, 300, id -> null));

        fill(table.filler(false), ids(0, 300));

        assertThat(table.stock.rows()).isEqualTo(rows(0, 300, id -> "k" + id));
    }

    @Test
    void aFillThatOverflowsAFragmentIsRefusedOrSkipped() {
        create("2.2", CATEGORIES, rows(0, 200, id -> "old" + id % 100));

        assertThatThrownBy(() -> fill(table.filler(false), ids(0, 100)))
                .hasMessageContainingAll("'c'", "128", "int8", "Nothing was committed");
        assertThat(table.manifest().version()).isEqualTo(1);

        Filler skipping = table.filler(true);
        table.commit(skipping.plan(List.of(table.byKey(CATEGORY, ids(0, 100), id -> "k" + id)), true));
        assertThat(skipping.committed().lost()).isEqualTo(100);
        assertThat(table.stock.rows()).isEqualTo(rows(0, 200, id -> "old" + id % 100));
    }

    @Test
    void aComputedColumnThatOverflowsAFragmentIsRefused() {
        create("2.2", "id int64", Tables.longs(0, 200, 1));
        LanceSchema added = Schemas.parse(CATEGORY);

        assertThatThrownBy(() -> table.other.addColumns(added.toArrow(), List.of("id"), (input, output) -> {
                    for (int row = 0; row < input.getRowCount(); row++) {
                        ((VarCharVector) output.getVector(0))
                                .setSafe(row, new Text("k" + input.getVector(0).getObject(row)));
                    }
                }))
                .hasMessageContainingAll("'c'", "128", "int8");
        assertThat(table.manifest().version()).isEqualTo(1);
    }

    /** The release wrote such files. Here the index type is narrowed after the fact. */
    @ParameterizedTest
    @CsvSource({"int8, 200, 1", "int16, 40000, 0"})
    void verifyNamesAFileWithTooManyValuesForABatch(String index, int count, int problems) {
        create("2.2", "id int64, c dict:string:int32:false", rows(0, count, id -> "k" + id));
        Manifest wide = table.manifest();
        LanceSchema schema = Schemas.parse("id int64, c dict:string:" + index + ":false");
        Manifest narrow = new Manifest(wide.header(), schema, wide.fragments(), List.of(), null, null);
        TableContext context = table.other.context();
        context.store()
                .put(context.log().expected(1).key(), context.history().codec().encode(narrow));
        String file = wide.fragments().first().rootFiles().get(0).path();

        try (TableHandle fresh = Tables.handle(table.lancePath())) {
            assertThat(fresh.maintenance().verify(true, Progress.NONE).problems())
                    .hasSize(problems)
                    .allSatisfy(problem -> assertThat(problem).contains("'c'", "128", "Lance cannot read", file));
        }
    }

    private void fill(Filler filler, List<Long> ids) {
        table.commit(filler.plan(List.of(table.byKey(CATEGORY, ids, id -> "k" + id)), true));
        filler.committed();
    }

    private void compact() {
        table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
    }

    private void create(String version, String columns, List<List<Object>> rows) {
        create(TableOptions.defaults().withFileVersion(version), columns, rows);
    }

    private void create(TableOptions options, String columns, List<List<Object>> rows) {
        LanceSchema schema = Schemas.parse(columns);
        try (VectorSchemaRoot batch = ArrowAssert.batch(table.allocator, schema, rows)) {
            RowWrites.write(
                    table.other.context(),
                    RowWrites.Intent.CREATE,
                    RowBatches.of(schema.toArrow(), List.of(batch)),
                    options);
            ArrowAssert.assertSameRows(Tables.rows(table.other.latest()), ArrowAssert.rows(batch));
        }
    }

    private void assertLanceReadsOurRows(int count) {
        List<List<Object>> ours = Tables.rows(table.other.latest());
        assertThat(ours).hasSize(count);
        ArrowAssert.assertSameRows(table.stock.exactRows(), ours);
        assertThat(table.other.maintenance().verify(true, Progress.NONE).problems())
                .isEmpty();
    }

    private static List<List<Object>> rows(long from, long to, LongFunction<Object> value) {
        return ids(from, to).stream().map(id -> row(id, value.apply(id))).toList();
    }
}
