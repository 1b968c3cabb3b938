package io.flinklance.internal.table.mutate.fill;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.internal.connector.model.RowCounts;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Overlay;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.mutate.MutatedTable.Addresses;
import io.flinklance.internal.table.mutate.OverlayTestBase;
import io.flinklance.internal.table.mutate.Staging;
import io.flinklance.internal.table.mutate.upsert.Upserter;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

class SparseFillTest extends OverlayTestBase {
    private static final int ROWS = 8000;

    @ParameterizedTest
    @CsvSource({"a:id;b:c1, false", "a:id;b:c1, true", "a:id, false", "a:id, true"})
    void cellsAreVisibleAtTheirCommitWhateverLevelsAndBoundsTheyCross(String layout, boolean tinyPages) {
        if (tinyPages) {
            useLimits(new LayoutLimits(2, 64, 64, 2));
        }
        int rows = 156 * Overlay.SPARSENESS;
        create(layout, 2, rows);
        Random random = new Random(1);
        Set<DataFile> wholeFiles = new HashSet<>();
        Set<Integer> depths = new HashSet<>();

        for (int commit = 0; commit < 40; commit++) {
            RowCounts counts = set(scattered(random, 50, 2 * rows));

            assertThat(List.of(counts.published(), counts.staged())).containsExactly(50L, 0L);
            assertModel();
            wholeFiles.add(table.files("c1", 0).get(0));
            depths.add(table.files("c1", 0).size() - 1);
        }

        assertThat(wholeFiles)
                .as("the first, and one for each time that they outgrew the overlays")
                .hasSizeBetween(5, 7);
        assertThat(depths).containsExactlyInAnyOrder(0, 1, 2, 3, 4);
        assertThat(table.store.listNames(Staging.DIRECTORY)).isEmpty();
        assertLanceAgrees();
    }

    @Test
    void cellsOfANewColumnAreVisibleAtEachCommitAndNullIsAValue() {
        create(GROUPS, 1, ROWS);
        Filler filler = table.filler(false);
        Random random = new Random(2);
        Map<Long, Object> wanted = expected(ids(0, ROWS), id -> null);

        for (int commit = 0; commit < 45; commit++) {
            long round = commit;
            List<Long> some = new ArrayList<>(scattered(random, 25, ROWS));
            some.add(7L);
            LongFunction<Object> value = id -> (id + round) % 3 == 0 ? null : "v" + round;
            table.fill(filler, table.byKey("v string", some, value));

            wanted.putAll(expected(some, value));
            assertThat(table.values("v")).isEqualTo(wanted);
            if (commit == 0) {
                assertThat(table.levels("v", 0)).containsExactly(1);
            }
        }
        assertLanceAgrees();
    }

    @Test
    void aCellOfATinyFragmentAndADenseFillWriteWholeFiles() {
        create(GROUPS, 1, 10);
        append(10, 10 + ROWS);
        model.putAll(table.values("c1"));

        set(3L, 500L);
        assertThat(List.of(table.levels("c1", 0), table.levels("c1", 1))).containsExactly(List.of(0), List.of(0, 1));
        set(ids(1000, 3000));

        assertThat(table.levels("c1", 1)).containsExactly(0);
        assertModel();
    }

    @Test
    void cellsOvertakeTheStagedValuesOfTheirColumnAndStayAboveThem() {
        create(GROUPS, 1, ROWS);
        Filler filler = table.filler(false);
        table.fill(filler, newValues(ids(0, 1000)));
        assertThat(table.fill(filler, newValues(ids(1000, 2000))).staged()).isEqualTo(1000);
        DataFile whole = table.files("c1", 0).get(0);

        RowCounts counts = table.fill(
                table.filler(false), newValues(List.of(1500L, 7000L)), table.byKey("v int64", List.of(9L), id -> id));

        assertThat(List.of(counts.published(), counts.staged())).containsExactly(3L, 999L);
        assertThat(table.values("v")).containsEntry(9L, 9L);
        assertThat(table.values("c1"))
                .containsEntry(1500L, model.get(1500L))
                .containsEntry(7000L, model.get(7000L))
                .containsEntry(1501L, 2501L);
        assertThat(table.files("c1", 0)).hasSize(2).startsWith(whole);
        table.publishAll(filler);
        assertModel();
    }

    @Test
    void aStagedValueThatACellOvertookDoesNotFollowItsKeyToANewRow() {
        create(GROUPS, 1, ROWS);
        Filler filler = table.filler(false);
        table.fill(filler, table.byKey(C1, ids(0, 1000), id -> -id));
        table.fill(filler, table.byKey(C1, ids(1000, 2000), id -> -id));
        table.fill(filler, table.byKey(C1, List.of(1500L), id -> 1L));
        assertThat(table.values("c1")).containsEntry(1500L, 1L);

        table.upsert(table.upserter(), table.upserts(COLUMNS, List.of(row(1500L, 2L), row(1501L, 2L))));
        table.publishAll(filler);

        assertThat(table.values("c1")).containsEntry(1500L, 2L).containsEntry(1501L, -1501L);
    }

    @Test
    void aCellThatReplacesPartOfAStagedRecordPublishesTheStagedValuesWithIt() {
        create(GROUPS, 1, ROWS);
        Addresses read = table.addresses();
        Filler filler = table.filler(false);
        String both = "x int64, y int64";
        table.fill(filler, table.rowsByAddress(both, read, ids(0, 1000), id -> row(id, id)));
        table.fill(filler, table.rowsByAddress(both, read, ids(1000, 2000), id -> row(id, id)));

        assertThat(table.fill(filler, table.byKey("x int64", List.of(5L), id -> -id))
                        .staged())
                .isEqualTo(1000);
        assertThat(table.values("x")).containsEntry(5L, -5L);
        assertThat(table.fill(filler, table.byKey("x int64", List.of(1500L), id -> -id))
                        .staged())
                .isZero();

        assertThat(table.values("x"))
                .containsEntry(5L, -5L)
                .containsEntry(1500L, -1500L)
                .containsEntry(1501L, 1501L);
        assertThat(table.values("y")).containsEntry(1500L, 1500L);
        assertLanceAgrees();
    }

    @Test
    void cellsAreVisibleAtEachCommitBesideABackfillOfTheirColumn() {
        create(GROUPS, 1, ROWS);
        Filler backfill = table.filler(false);
        Random random = new Random(4);
        for (int commit = 0; commit < 25; commit++) {
            table.fill(backfill, newValues(ids(300L * commit, 300L * (commit + 1))));
            List<Long> cells = scattered(random, 25, ROWS);
            set(cells);
            assertThat(table.values("c1")).containsAllEntriesOf(expected(cells, model::get));
        }
        table.publishAll(backfill);
        assertModel();
    }

    @Test
    void cellsOfACompleteColumnAreVisibleAtEachCommitUpToTheBoundOfAnOverlay() {
        create(GROUPS, 1, ROWS);
        Random random = new Random(5);
        for (int commit = 0; commit < 8; commit++) {
            assertThat(set(scattered(random, ROWS * 4 / (5 * Overlay.SPARSENESS), ROWS))
                            .staged())
                    .isZero();
            assertModel();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void stretchesAndCellsOfSeveralColumnsKeepTheirOrderBesideDeletesAndCompaction(int seed) {
        create(GROUPS, 2, 5000);
        Random random = new Random(seed);
        List<Filler> fillers = List.of(table.filler(false), table.filler(false));
        List<List<String>> columnSets = List.of(List.of("x"), List.of("y"), List.of("x", "y"));
        Map<String, Map<Long, Object>> wanted =
                Map.of("x", expected(ids(0, 10_000), id -> null), "y", expected(ids(0, 10_000), id -> null));
        for (int commit = 0; commit < 60; commit++) {
            List<String> columns = columnSets.get(commit == 0 ? 2 : random.nextInt(3));
            boolean isCells = random.nextBoolean();
            int from = random.nextInt(9700);
            List<Long> some = (isCells ? scattered(random, 8, 10_000) : ids(from, from + 300))
                    .stream().filter(model::containsKey).toList();
            String stamp = commit + ".";
            FillPart part = table.rowsByAddress(
                    columns.stream().map(name -> name + " string").collect(Collectors.joining(", ")),
                    table.addresses(),
                    some,
                    id -> columns.stream()
                            .<Object>map(name -> name + stamp + id)
                            .toList());
            if (commit % 20 == 15) {
                duringNextCommit(() -> table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE));
            }
            table.fill(fillers.get(commit % 2), part);
            for (String name : columns) {
                Map<Long, Object> values = expected(some, id -> name + stamp + id);
                wanted.get(name).putAll(values);
                if (isCells) {
                    assertThat(table.values(name)).containsAllEntriesOf(values);
                }
            }
            if (commit % 7 == 6) {
                delete(some.get(0));
                wanted.values().forEach(values -> values.remove(some.get(0)));
            }
        }
        fillers.forEach(table::publishAll);

        wanted.forEach((name, values) -> assertThat(table.values(name)).isEqualTo(values));
        assertThat(table.store.listNames(Staging.DIRECTORY)).isEmpty();
        assertLanceAgrees();
    }

    @Test
    void eachColumnKeepsItsOwnOverlaysWhenFillsHaveDifferentColumns() {
        create(GROUPS, 1, 3000);
        Addresses read = table.addresses();
        Filler filler = table.filler(false);
        Random random = new Random(3);
        List<String> names = List.of("x", "y", "z");
        Map<String, Map<Long, Object>> wanted = new HashMap<>();

        for (int commit = 0; commit < 40; commit++) {
            List<FillPart> parts = new ArrayList<>();
            for (int part = 0; part < 3; part++) {
                int mask = 1 + random.nextInt(7);
                List<String> columns = names.stream()
                        .filter(name -> (mask >> names.indexOf(name) & 1) == 1)
                        .toList();
                List<Long> some = scattered(random, commit % 10 == 9 && part == 0 ? 300 : 4, 400);
                String stamp = commit + "." + part;
                parts.add(table.rowsByAddress(
                        columns.stream().map(name -> name + " string").collect(Collectors.joining(", ")),
                        read,
                        some,
                        id -> columns.stream()
                                .<Object>map(name -> name + stamp + id)
                                .toList()));
                columns.forEach(name -> wanted.computeIfAbsent(name, unused -> expected(ids(0, 3000), id -> null))
                        .putAll(expected(some, id -> name + stamp + id)));
            }
            table.fill(filler, parts.toArray(FillPart[]::new));

            wanted.forEach((name, values) -> assertThat(table.values(name)).isEqualTo(values));
        }
        assertLanceAgrees();
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1", "2.2"})
    void nestedAndNotNullColumnsKeepTheirValuesThroughMergesAndAFold(String fileVersion) {
        Tables.write(
                table.other,
                RowWrites.Intent.CREATE,
                TableOptions.defaults().withColumnGroups("auto").withFileVersion(fileVersion),
                "id int64, c1 int64 not null",
                Tables.longs(0, 400, 2));
        Addresses read = table.addresses();
        String columns = "c1 int64 not null, e fixed_size_list:float:2, tags list<string>, s struct<a int64, b string>";
        LongFunction<List<Object>> values = id -> row(-id, List.of((float) id, 0.5f), List.of("t" + id), struct(id));
        List<Long> filled = List.of(399L, 7L, 200L, 0L, 31L, 100L, 8L);

        filled.forEach(id -> table.fill(table.filler(false), table.rowsByAddress(columns, read, List.of(id), values)));

        assertThat(table.levels("tags", 0)).doesNotContain(0);
        assertThat(table.levels("s", 0).contains(0))
                .as("2.0 has no null struct")
                .isEqualTo(fileVersion.equals("2.0"));
        Object unfilled = fileVersion.equals("2.0") ? struct(null) : null;
        ArrowAssert.assertSameRows(
                Tables.rows(table.other.latest(), "c1", "e", "tags", "s"),
                ids(0, 400).stream()
                        .map(id -> filled.contains(id) ? values.apply(id) : row(id + 1000, null, null, unfilled))
                        .toList());
        assertLanceAgrees();
    }

    @Test
    void cellsThatAFoldedDictionaryCouldNotHoldAreRefusedAtOnce() {
        String category = "c dict:string:int8:false";
        LanceSchema schema = Schemas.parse("id int64, " + category);
        List<List<Object>> rows =
                ids(0, 1000).stream().map(id -> row(id, "old" + id % 126)).toList();
        try (VectorSchemaRoot batch = ArrowAssert.batch(table.allocator, schema, rows)) {
            RowWrites.write(
                    table.other.context(),
                    RowWrites.Intent.CREATE,
                    RowBatches.of(schema.toArrow(), List.of(batch)),
                    TableOptions.defaults().withColumnGroups("auto"));
        }
        table.fill(table.filler(false), table.byKey(category, List.of(1L, 500L), id -> "new" + id));
        assertThat(table.levels("c", 0)).containsExactly(0, 1);
        FillPart tooMany = table.byKey(category, List.of(900L), id -> "one more");

        assertThatThrownBy(() -> table.fill(table.filler(false), tooMany))
                .hasMessageContainingAll("'c'", "128", "Nothing was committed");
        assertThat(table.fill(table.filler(true), tooMany).lost()).isOne();
        table.fill(table.filler(false), table.byKey(category, List.of(500L), id -> "in its place"));

        assertThat(table.values("c"))
                .containsEntry(1L, "new1")
                .containsEntry(500L, "in its place")
                .containsEntry(900L, "old18");
        assertLanceAgrees();
    }

    @Test
    void anOverlayServesTheNextAttemptUnlessTheRaceWasLostToAnOverlayBelowIt() {
        create(GROUPS, 1, ROWS);
        FillPart part = newValues(List.of(5L, 6L, 4000L));
        table.store.reset();
        duringNextCommit(() -> {
            delete(6L);
            Tables.addMultiple(table.other, "twice", 2);
        });

        RowCounts counts = table.fill(table.filler(false), part);

        assertThat(table.store.requests(Request.Kind.PUT, "data/")).isOne();
        assertThat(List.of(counts.published(), counts.skipped())).containsExactly(2L, 1L);
        set(10L);
        set(11L);
        duringNextCommit(() -> set(12L));
        set(13L);
        assertModel();
    }

    @Test
    void onlyFilledRowsCountAsUpdatedAndAnIndexLetsGoOfTheirFragment() {
        table.stock
                .withStableRowIds()
                .withMaxRowsPerFile(500)
                .create(COLUMNS, Tables.longs(0, 1000, 2))
                .createIndex("c1");
        long grouped = table.other.group("auto");
        model.putAll(table.values("c1"));

        ids(0, 6).forEach(id -> set(10 * id));

        long[] updated = RowIdCodec.updatedAt(table.manifest().fragment(0));
        assertThat(ids(0, 500))
                .allMatch(id -> updated[id.intValue()] == (id % 10 == 0 && id < 60 ? grouped + 1 + id / 10 : 1));
        assertLanceAgrees();
        assertThat(RowIdCodec.updatedAt(table.manifest().fragment(0))).isEqualTo(updated);
        assertThat(table.stock.indexNames()).hasSize(1);
        assertThat(table.stock.query("c1 = " + model.get(20L), "id")).containsExactly(row(20L));
        assertThat(table.stock.query("c1 = 1020", "id")).isEmpty();
    }

    @Test
    void upsertsAndDeletesBeatOverlaysAndFindKeysThatAnOverlayChanged() {
        create(GROUPS, 1, 1000);
        Upserter upserter = table.upserter();
        table.upsert(upserter, table.upserts(COLUMNS, List.of(row(0L, 0L))));
        set(1L, 2L, 3L, 4L);
        table.fill(
                table.filler(false), table.byAddress("id int64", table.addresses(), List.of(4L, 5L), id -> id + 5000));
        assertThat(table.levels("id", 0)).containsExactly(0, 1);
        delete(1L);

        long replaced =
                table.upsert(upserter, table.upserts(COLUMNS, List.of(row(2L, 22L), row(4L, 44L), row(5004L, 54L))));
        table.fill(table.filler(false), table.byKey(C1, List.of(5L, 5005L), id -> id));

        assertThat(replaced).isEqualTo(2);
        model.remove(5L);
        model.putAll(Map.of(0L, 0L, 2L, 22L, 4L, 44L, 5004L, 54L, 5005L, 5005L));
        assertModel();
        assertLanceAgrees();
    }

    @Test
    void aRestoreBringsBackTheOverlaysOfItsVersionAndFillsGoOnFromThem() {
        create(GROUPS, 1, 1000);
        set(1L, 2L);
        set(2L, 3L);
        long version = table.manifest().version();
        Map<Long, Object> then = new HashMap<>(model);
        ids(2, 8).forEach(this::set);
        table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);

        table.other.restore(version);

        model.putAll(then);
        assertModel();
        ids(3, 7).forEach(this::set);
        assertModel();
    }

    @Test
    void renamingMovingAndDroppingColumnsKeepsTheOverlaysOfTheRest() {
        create(GROUPS, 1, 1000);
        table.fill(
                table.filler(false),
                table.rowsByAddress("x int64, y int64", table.addresses(), List.of(1L), id -> row(1L, 2L)));
        table.other.dropColumns(List.of("x"));
        table.other.renameColumn("y", "z");
        List<Runnable> moves = List.of(
                () -> table.other.group("a:c1,z"),
                () -> table.other.ungroup("a"),
                () -> table.other.group("n:c1"),
                () -> table.other.group("auto"),
                () -> table.other.group("b:c1"));

        for (int i = 0; i < moves.size(); i++) {
            set(5L, 10L + i);
            table.fill(table.filler(false), table.byKey("z int64", List.of(20L + i), id -> id));
            long version = table.manifest().version();
            moves.get(i).run();

            assertModel();
            assertThat(table.levels("c1", 0)).contains(1);
            assertThat(changesFrom(version + 1)).isEmpty();
        }
        assertThat(table.values("z")).containsAllEntriesOf(Map.of(1L, 2L, 20L, 20L, 24L, 24L));
        assertLanceAgrees();
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", REVISION_1})
    void valuesStagedBeforeATableTookOverlaysStayBelowLaterOnes(String layout) {
        create(layout, 1, ROWS);
        set(1L);
        assertThat(set(2L, 3L).staged()).isEqualTo(2);
        if (layout.equals("flat")) {
            table.other.group("auto");
        } else {
            table.commit(Draft::upgrade);
        }

        assertThat(set(3L, 4L).published()).isEqualTo(3);

        assertThat(table.levels("c1", 0)).containsExactly(0, 1);
        assertModel();
    }

    @Test
    void anOverlayWithOtherRowsThanItCoversIsNotMerged() {
        create(GROUPS, 1, 1000);
        ids(3, 6).forEach(this::set);
        set(1L, 2L);
        DataFile twoRows = table.files("c1", 0).get(4);
        table.commit(
                draft -> draft.replaceColumns(0, twoRows.asOverlay(Overlay.of(4, RoaringBitmap.bitmapOf(5))), null));
        FillPart part = table.byKey(C1, List.of(9L), id -> id);

        assertThatThrownBy(() -> table.fill(table.filler(false), part))
                .isInstanceOf(CorruptDataException.class)
                .hasMessageContaining(twoRows.path());
    }

    private static Map<String, Object> struct(Long a) {
        Map<String, Object> fields = new HashMap<>();
        fields.put("a", a);
        fields.put("b", null);
        return fields;
    }
}
