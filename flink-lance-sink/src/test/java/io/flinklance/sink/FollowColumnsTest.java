package io.flinklance.sink;

import static io.flinklance.sink.Records.record;
import static io.flinklance.sink.Records.rowData;
import static io.flinklance.sink.Records.type;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.sink.SinkHarness.Checkpoint;
import io.flinklance.table.LanceTable;
import io.flinklance.testing.CapturedLog;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobID;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A sink that runs, or is restored, while others rename and drop its columns. */
class FollowColumnsTest extends TableTestBase {
    private static final String INPUT = "id BIGINT, ssn STRING, note STRING";

    private LanceSinkBuilder<RowData> sink(String columns) {
        return LanceSink.forRowData(table.store().uri(), type(columns)).option("sink.compaction", "false");
    }

    private void alter(Consumer<LanceTable> change) {
        try (LanceTable handle = table.open()) {
            change.accept(handle);
        }
    }

    private void renameAndDrop() {
        alter(handle -> {
            handle.renameColumn("note", "remark");
            handle.dropColumns(List.of("ssn"));
        });
    }

    private void expire() {
        alter(handle -> handle.maintenance().expire(Retention.of(1, null), false, Progress.NONE));
    }

    private List<String> columns() {
        return table.manifest().schema().names();
    }

    private static GenericRowData person(long id) {
        return rowData(id, "secret " + id, "note " + id);
    }

    private void assertRemarks(int count) {
        assertThat(columns()).containsExactly("id", "remark");
        assertThat(table.rows("id", "remark"))
                .isEqualTo(Records.range(0, count).stream()
                        .map(id -> row(id, "note " + id))
                        .toList());
    }

    /** One row is committed, and the state has nothing pending. */
    private Checkpoint runAndStop(LanceSinkBuilder<RowData> builder) throws Exception {
        try (var sink = SinkHarness.start(builder, 1)) {
            sink.write(0, person(0)).checkpoint();
            return sink.checkpoint();
        }
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void throughARescaleAfterTheHistoryHasExpired(boolean upsert, boolean grouped) throws Exception {
        var builder = upsert ? sink(INPUT).primaryKey("id") : sink(INPUT);
        Checkpoint taken;
        try (var sink = SinkHarness.start(grouped ? builder.columnGroups("auto") : builder, 2)) {
            sink.write(0, person(0)).checkpoint();
            renameAndDrop();
            sink.write(0, person(1)).write(1, person(2)).checkpoint();
            taken = sink.checkpoint();
        }
        expire();
        try (var sink = SinkHarness.restore(builder, 5, taken)) {
            for (int writer = 0; writer < 5; writer++) {
                sink.write(writer, person(3 + writer));
            }
            sink.checkpoint();
        }

        assertRemarks(8);
        assertThat(table.store().list("data"))
                .filteredOn(file ->
                        new String(table.store().get(file.key()), StandardCharsets.ISO_8859_1).contains("secret"))
                .as("only the file from before the drop")
                .hasSize(1);
    }

    @Test
    void rowsThatWereWrittenBeforeTheirOwnColumnsHadLanded() throws Exception {
        try (var sink = SinkHarness.start(sink(INPUT), 1)) {
            Checkpoint first = sink.write(0, person(0)).snapshot();
            sink.write(0, person(1)).complete(first);
            renameAndDrop();
            sink.checkpoint();
            sink.write(0, person(2)).checkpoint();
        }
        assertRemarks(3);
    }

    @ParameterizedTest
    @CsvSource({
        "false, false, false",
        "true, false, false",
        "false, true, false",
        "true, true, false",
        "true, true, true"
    })
    void changesByStockLanceWhileTheJobIsDown(boolean cleanup, boolean tableExisted, boolean rescale) throws Exception {
        if (tableExisted) {
            table.stock().create("id int64, ssn string, note string", List.of(row(2L, "secret 2", "note 2")));
        }
        Checkpoint taken = runAndStop(sink(INPUT));
        table.stock().renameColumn("note", "remark").dropColumn("ssn");
        if (cleanup) {
            table.stock().cleanupBefore(table.version());
        }
        if (rescale) {
            assertThatThrownBy(() -> SinkHarness.restore(sink(INPUT), 2, taken))
                    .hasMessageContaining("earlier parallelism");
        }
        try (var sink = SinkHarness.restore(sink(INPUT), 1, taken)) {
            sink.write(0, person(1)).checkpoint();
        }
        assertRemarks(tableExisted ? 3 : 2);
    }

    @Test
    void aWriterThatWasIdleUntilTheHistoryHadExpired() throws Exception {
        try (var sink = SinkHarness.start(sink(INPUT), 2)) {
            sink.write(0, person(0)).checkpoint();
            renameAndDrop();
            sink.write(0, person(1)).checkpoint();
            expire();
            sink.write(1, person(2)).checkpoint();
        }
        assertRemarks(3);
    }

    @Test
    void rowsOfNewColumnsThatSwapNamesAsSoonAsTheyLand() throws Exception {
        try (var sink = SinkHarness.start(sink(INPUT), 1)) {
            Checkpoint first = sink.write(0, person(0)).snapshot();
            sink.write(0, rowData(1L, "s", "n")).complete(first);
            table.stock().renameColumn("ssn", "t").renameColumn("note", "ssn").renameColumn("t", "note");
            sink.checkpoint();
        }
        assertThat(table.rows("id", "note", "ssn")).contains(row(1L, "s", "n"));
    }

    @Test
    void aRestartBeforeTheFirstCheckpointKeepsTheNamesOfTheJob() throws Exception {
        table.stock().create("id int64, ssn string, note string", List.of(row(0L, "secret 0", "note 0")));
        LanceSink<RowData> built = sink(INPUT).build();
        renameAndDrop();
        try (var sink = SinkHarness.load(built, 2, new JobID())) {
            sink.write(List.of(person(1), person(2))).endInput();
        }
        assertRemarks(3);
    }

    @Test
    void aTaggedVersionFromLongBeforeTheJobDoesNotGiveItsNames() throws Exception {
        table.stock().create("id int64, note string, n int32", List.of(row(0L, "old", 0)));
        table.stock().tag("first", 1).renameColumn("note", "remark").addNullColumns("note string");
        LanceSink<RowData> built = sink("id BIGINT, note STRING").build();
        table.stock().delete("id < 0");
        expire();
        try (var sink = SinkHarness.load(built, 1, new JobID())) {
            sink.write(0, rowData(1L, "new")).endInput();
        }
        assertThat(table.rows("id", "remark", "note")).containsExactly(row(0L, "old", null), row(1L, null, "new"));
    }

    @Test
    void aWriterThatFillsByAddressLoadsOnlyTheNewestManifest() throws Exception {
        table.stock().create("id int64, note string", List.of(row(0L, "old")));
        var builder = sink("_rowaddr BIGINT, _version BIGINT, note STRING").fillColumns();
        try (var sink = SinkHarness.start(builder, 1)) {
            sink.write(0, rowData(0L, 1L, "first")).checkpoint();
            for (int i = 0; i < 4; i++) {
                table.stock().delete("id < 0");
            }
            table.store().reset();
            sink.write(0, rowData(0L, 1L, "second"));
            assertThat(table.store().keys(Kind.GET, "_versions/"))
                    .filteredOn(key -> key.endsWith(".manifest"))
                    .hasSize(1);
        }
    }

    @Test
    void aRenameAndADropAreLoggedOnce() throws Exception {
        CapturedLog log = CapturedLog.start();
        try (log;
                var sink = SinkHarness.start(sink(INPUT), 1)) {
            sink.write(0, person(0)).checkpoint();
            renameAndDrop();
            sink.write(0, person(1)).checkpoint();
            sink.write(0, person(2)).checkpoint();
        }

        assertThat(log.text())
                .containsOnlyOnce("the column 'note' was renamed, so the sink writes it as 'remark'")
                .containsOnlyOnce("the column 'ssn' was dropped, so the sink leaves it out");
    }

    @Test
    void aNewJobMeansTheTableAsItIs() throws Exception {
        runAndStop(sink(INPUT));
        renameAndDrop();
        runAndStop(sink(INPUT));
        assertThat(columns()).containsExactly("id", "remark", "ssn", "note");
    }

    @Test
    void anUpsertFollowsItsKeyThoughItsWritersSeeTheRenameAtDifferentTimes() throws Exception {
        RowData deletion = person(0);
        deletion.setRowKind(RowKind.DELETE);
        try (var sink = SinkHarness.start(sink(INPUT).primaryKey("id"), 2)) {
            sink.write(List.of(person(0), person(1), person(2))).checkpoint();
            sink.write(0, rowData(1L, null, "early"));
            table.stock().renameColumn("id", "person");
            sink.write(1, rowData(2L, null, "late")).write(1, deletion).checkpoint();
            assertThat(table.rows("person", "note")).containsExactly(row(1L, "early"), row(2L, "late"));

            alter(handle -> handle.dropColumns(List.of("person")));
            assertThatThrownBy(() -> sink.write(0, person(3)))
                    .isInstanceOf(UnrecoverableException.class)
                    .hasMessageContaining("'id' was dropped");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFillByKeyOrByAddress(boolean byKey) throws Exception {
        table.stock().create("id int64", List.of(row(0L), row(1L), row(2L)));
        var builder = byKey
                ? sink("id BIGINT, unused BIGINT, ssn STRING, note STRING")
                        .option("sink.fill.columns", "ssn;note")
                        .primaryKey("id")
                : sink("_rowaddr BIGINT, _version BIGINT, ssn STRING, note STRING");
        Checkpoint taken;
        try (var sink = SinkHarness.start(builder.fillColumns(), 1)) {
            sink.write(0, rowData(0L, 1L, "secret", "note 0")).checkpoint();
            renameAndDrop();
            taken = sink.write(0, rowData(1L, 1L, "secret", "note 1")).checkpoint();
        }
        try (var sink = SinkHarness.restore(builder, 1, taken)) {
            sink.write(0, rowData(2L, 1L, "secret", "note 2")).checkpoint();
        }
        assertRemarks(3);
    }

    @Test
    void aRestoredFillPublishesWhatItStagedUnderANewName() throws Exception {
        table.stock().create("id int64, c1 int64", Tables.longs(0, 6000, 2));
        var builder = sink("id BIGINT, v BIGINT").primaryKey("id").fillColumns();
        Checkpoint taken;
        try (var sink = SinkHarness.start(builder, 1)) {
            sink.write(0, rowData(1L, 1L)).checkpoint();
            table.stock().renameColumn("v", "w");
            sink.write(0, rowData(2L, 2L)).checkpoint();
            taken = sink.checkpoint();
        }
        assertThat(table.stock().query("w IS NOT NULL", "id")).hasSize(1);
        try (var sink = SinkHarness.restore(builder, 1, taken)) {
            sink.endInput();
            sink.checkpoint();
        }
        assertThat(table.stock().query("w IS NOT NULL", "id")).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"append", "upsert", "fill-columns"})
    void theKeysOfAnExpandedMap(String mode) throws Exception {
        var builder = sink("id BIGINT, m MAP<STRING, STRING>")
                .option("sink.expand-column", "m")
                .option("sink.mode", mode);
        if (mode.equals("fill-columns")) {
            table.stock().create("id int64", List.of(row(0L), row(1L), row(2L), row(3L)));
        }
        Checkpoint taken;
        try (var sink = SinkHarness.start(mode.equals("append") ? builder : builder.primaryKey("id"), 2)) {
            sink.write(0, rowData(0L, Map.of("ssn", "secret", "note", "note 0")))
                    .checkpoint();
            renameAndDrop();
            taken = sink.write(1, rowData(1L, Map.of("ssn", "secret", "note", "note 1")))
                    .checkpoint();
        }
        try (var sink = SinkHarness.restore(builder, 3, taken)) {
            sink.write(2, rowData(2L, Map.of("ssn", "secret", "note", "note 2")))
                    .write(2, rowData(3L, Map.of("remark", "note 3")));
            assertThatThrownBy(() -> sink.write(2, rowData(3L, Map.of("remark", "x", "note", "y"))))
                    .hasMessageContainingAll("'remark'", "'note'", "one column");
            sink.checkpoint();
        }
        assertRemarks(4);
    }

    @Test
    void recordsOfTheOldAndTheNewSchemaSideBySide() throws Exception {
        try (var sink = SinkHarness.start(table.sink(), 1)) {
            sink.write(0, record(INPUT, 0L, "secret", "note 0")).checkpoint();
            renameAndDrop();
            sink.write(0, record(INPUT, 1L, "secret", "note 1"))
                    .write(0, record("remark STRING, id BIGINT", "note 2", 2L))
                    .checkpoint();
            assertRemarks(3);

            sink.write(0, record("id BIGINT, remark STRING, note STRING", 3L, "r", "n"))
                    .checkpoint();
        }
        assertThat(table.rows("id", "remark", "note")).contains(row(3L, "r", "n"));
    }

    @Test
    void nestedFields() throws Exception {
        String input = "id BIGINT, s ROW<ssn STRING, note STRING, n INT>, l ARRAY<ROW<a INT, b INT>>";
        try (var sink = SinkHarness.start(sink(input), 1)) {
            sink.write(0, rowData(0L, rowData("secret", "note 0", 0), List.of(rowData(1, 2))))
                    .checkpoint();
            table.stock()
                    .renameColumn("s.note", "remark")
                    .dropColumn("s.ssn")
                    .renameColumn("s", "t")
                    .renameColumn("l.item.a", "z");
            sink.write(0, rowData(1L, rowData("secret", "note 1", 1), List.of(rowData(3, 4))))
                    .checkpoint();
        }
        assertThat(table.manifest().schema().requireField("t").describeType())
                .isEqualTo("struct<remark: string, n: int32>");
        assertThat(table.rows("id", "t", "l"))
                .contains(row(1L, Map.of("remark", "note 1", "n", 1), List.of(Map.of("z", 3, "b", 4))));
    }

    private List<Object> rowAfter(Consumer<StockLance> change, String... columns) throws Exception {
        try (var sink = SinkHarness.start(sink(INPUT), 1)) {
            sink.write(0, person(0)).checkpoint();
            sink.checkpoint();
            change.accept(table.stock());
            sink.write(0, rowData(1L, "s", "n")).checkpoint();
        }
        assertThat(columns()).containsExactlyInAnyOrder(columns);
        return table.rows(columns).get(1);
    }

    @Test
    void aNameThatGoesToANewColumnStillMeansTheRenamedOne() throws Exception {
        assertThat(rowAfter(
                        stock -> stock.renameColumn("note", "remark").addNullColumns("note int32"),
                        "id",
                        "ssn",
                        "remark",
                        "note"))
                .containsExactly(1L, "s", "n", null);
    }

    @Test
    void columnsThatSwapNames() throws Exception {
        assertThat(rowAfter(
                        stock -> stock.renameColumn("ssn", "t")
                                .renameColumn("note", "ssn")
                                .renameColumn("t", "note"),
                        "id",
                        "note",
                        "ssn"))
                .containsExactly(1L, "s", "n");
    }

    @Test
    void aDroppedColumnIsWrittenAgainOnceItIsAddedAgain() throws Exception {
        assertThat(rowAfter(stock -> stock.dropColumn("ssn").addNullColumns("ssn string"), "id", "ssn", "note"))
                .containsExactly(1L, "s", "n");
    }

    @Test
    void aColumnThatTakesTheDroppedOnesNameKeepsItsOwnInput() throws Exception {
        assertThat(rowAfter(stock -> stock.dropColumn("ssn").renameColumn("note", "ssn"), "id", "ssn"))
                .containsExactly(1L, "n");
    }

    @Test
    void aNewColumnThatReusesTheDroppedOnesIdGetsNothing() throws Exception {
        assertThat(rowAfter(
                        stock -> stock.dropColumn("note").compact().addNullColumns("other string"),
                        "id",
                        "ssn",
                        "other"))
                .containsExactly(1L, "s", null);
    }

    @Test
    void anOverwriteThatRenumbersARenamedColumn() throws Exception {
        assertThat(rowAfter(
                        stock -> stock.renameColumn("note", "remark")
                                .overwrite("remark string, ssn string, id int64", List.of(row("r", "s", 0L))),
                        "id",
                        "ssn",
                        "remark"))
                .containsExactly(1L, "s", "n");
    }

    @Test
    void aRestoreThatUndoesASwap() throws Exception {
        assertThat(rowAfter(
                        stock -> stock.renameColumn("ssn", "t")
                                .renameColumn("note", "ssn")
                                .renameColumn("t", "note")
                                .addNullColumns("x int32")
                                .restore(1)
                                .renameColumn("id", "key"),
                        "key",
                        "ssn",
                        "note"))
                .containsExactly(1L, "s", "n");
    }

    @Test
    void aCastWithARenameFailsTheJobEvenIfRecordsAreSkipped() throws Exception {
        try (var sink = SinkHarness.start(sink("id BIGINT, n INT").option("sink.rejected-records", "skip"), 1)) {
            sink.write(0, rowData(0L, 0)).checkpoint();
            table.stock().castAndRenameColumn("n", "Int64", "wide");

            assertThatThrownBy(() -> sink.write(0, rowData(1L, 1)))
                    .isInstanceOf(UnrecoverableException.class)
                    .hasMessageContainingAll("'n'", "'wide'");
        }
    }

    @Test
    void aChangeThatExpiredHistoryCannotExplainIsRefusedUntilTheJobDeclaresTheNewColumns() throws Exception {
        Checkpoint taken = runAndStop(sink(INPUT));
        table.stock()
                .overwrite("id int64, ssn string, other string", List.of(row(0L, "s", "o")))
                .delete("id < 0");
        table.stock().cleanupBefore(table.version());
        try (var sink = SinkHarness.restore(sink(INPUT), 1, taken)) {
            assertThatThrownBy(() -> sink.write(0, person(1)).snapshot()).hasMessageContainingAll("'note'", "expired");
        }
        try (var sink = SinkHarness.restore(sink("id BIGINT, ssn STRING, other STRING"), 1, taken)) {
            sink.write(0, rowData(1L, "s", "p")).checkpoint();
        }
        assertThat(table.rows("id", "other")).containsExactly(row(0L, "o"), row(1L, "p"));
    }

    @Test
    void aJobThatGainsAColumnAcrossASavepointKeepsFollowing() throws Exception {
        Checkpoint taken = runAndStop(sink(INPUT));
        renameAndDrop();
        try (var sink = SinkHarness.restore(sink(INPUT + ", score INT"), 1, taken)) {
            sink.write(0, rowData(1L, "secret", "note 1", 5)).checkpoint();
        }
        assertThat(columns()).containsExactly("id", "remark", "score");
        assertThat(table.rows("id", "remark", "score")).contains(row(1L, "note 1", 5));
    }

    @Test
    void aJobThatIsDeclaredAnewForSwappedNamesMeansThemAsTheyAre() throws Exception {
        Checkpoint taken = runAndStop(sink(INPUT));
        table.stock().renameColumn("ssn", "t").renameColumn("note", "ssn").renameColumn("t", "note");
        try (var sink = SinkHarness.restore(sink("id BIGINT, note STRING, ssn STRING"), 1, taken)) {
            sink.write(0, rowData(1L, "n", "s")).checkpoint();
        }
        assertThat(table.rows("id", "note", "ssn")).contains(row(1L, "n", "s"));
    }

    @Test
    void aRenamedVectorOrNotNullColumnNeedsNoSchemaEvolution() throws Exception {
        table.stock().create("id int64 not null, v fixed_size_list:float:2", List.of(row(0L, List.of(0f, 0f))));
        var builder = sink("id BIGINT, v ARRAY<FLOAT>").vectorSize("v", 2).option("sink.schema-evolution", "none");
        Checkpoint taken;
        try (var sink = SinkHarness.start(builder, 1)) {
            taken = sink.checkpoint();
        }
        table.stock().renameColumn("id", "key").renameColumn("v", "old").addNullColumns("v fixed_size_list:float:3");
        try (var sink = SinkHarness.restore(builder, 1, taken)) {
            sink.write(0, rowData(1L, List.of(1f, 2f))).checkpoint();
        }
        assertThat(table.rows("key", "old", "v")).contains(row(1L, List.of(1f, 2f), null));
    }

    @ParameterizedTest
    @ValueSource(strings = {"append", "upsert", "fill-columns"})
    void aNameThatDiffersOnlyInLetterCaseIsRefused(String mode) {
        table.stock().create("id int64, name string, s struct<a int32>", List.of(row(1L, "old", null)));
        Map.of(
                        "id BIGINT, Name STRING",
                        "'Name' differs from the table's 'name'",
                        "id BIGINT, s ROW<A INT>",
                        "'s.A' differs from the table's 's.a'")
                .forEach((input, message) -> {
                    var builder = sink(input).option("sink.mode", mode).option("sink.rejected-records", "skip");
                    assertThatThrownBy(() -> {
                                try (var sink = SinkHarness.start(
                                        mode.equals("append") ? builder : builder.primaryKey("id"), 1)) {
                                    sink.write(0, rowData(1L, null)).checkpoint();
                                }
                            })
                            .isInstanceOf(UnrecoverableException.class)
                            .hasMessageContaining(message);
                });
        assertThat(table.version()).isEqualTo(1);
    }

    @Test
    void twoSpellingsFromTwoWritersOrJobsAreRefused() throws Exception {
        try (var sink = SinkHarness.start(table.sink(), 2)) {
            sink.write(0, record("id BIGINT, name STRING", 0L, "a"))
                    .write(1, record("id BIGINT, Name STRING", 1L, "b"));
            assertThatThrownBy(sink::snapshot).hasMessageContainingAll("'name'", "'Name'");
        }
        try (var sink = SinkHarness.start(sink("id BIGINT, Name STRING"), 1)) {
            sink.write(0, rowData(1L, "b"));
            table.stock().create("id int64, name string", List.of(row(0L, "a")));
            assertThatThrownBy(sink::snapshot).hasMessageContainingAll("'name'", "'Name'");
        }
    }
}
