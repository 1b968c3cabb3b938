package io.flinklance.sink;

import static io.flinklance.sink.Records.record;
import static io.flinklance.sink.UpsertSinkTest.as;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklance.TableNotFoundException;
import io.flinklance.common.LanceRecord;
import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.table.LanceTable;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** In these tables, the row with id i is at address i of version 1. */
class FillSinkTest extends TableTestBase {
    private static final String ADDRESS = "_rowaddr BIGINT, _version BIGINT, ";
    private static final int LARGE = 6000;

    private LanceSinkBuilder<LanceRecord> sink() {
        return table.sink().fillColumns();
    }

    private void create(int rows) {
        table.stock().create("id int64, c1 int64", Tables.longs(0, rows, 2));
    }

    private static List<LanceRecord> values(long from, long to, long offset) {
        return LongStream.range(from, to)
                .mapToObj(id -> record(ADDRESS + "v BIGINT", id, 1L, id + offset))
                .toList();
    }

    private long filledRows() {
        return table.stock().query("v IS NOT NULL", "id").size();
    }

    @Test
    void rowsThatSetDifferentColumnsKeepNullApartFromUnchanged() throws Exception {
        create(3);
        String both = ADDRESS + "a STRING, c1 BIGINT";

        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 1)) {
            sink.write(List.of(
                            record(ADDRESS + "a STRING", 0L, 1L, "only a"),
                            record(ADDRESS + "c1 INT", 1L, 1L, null),
                            record(ADDRESS + "a STRING", 2L, 1L, "first"),
                            record(both, 2L, 1L, "second", 5L),
                            record(ADDRESS + "a STRING", 2L, 1L, "last")))
                    .checkpoint();
        }

        assertThat(table.rows("id", "a", "c1"))
                .containsExactly(row(0L, "only a", 1000L), row(1L, null, null), row(2L, "last", 5L));
        assertThat(table.manifest().schema().names()).containsExactly("id", "c1", "a");
        assertThat(table.version()).as("the new column, then the values").isEqualTo(3);
    }

    @Test
    void valuesReachTheirColumnsWhateverHappensToTheSchemaMeanwhile() throws Exception {
        table.stock().create("id int64, a int64, b int64, c int64", Tables.longs(0, 2, 4));

        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 1)) {
            SinkHarness.Checkpoint written = sink.write(
                            List.of(record(ADDRESS + "c BIGINT, b BIGINT, a BIGINT", 1L, 1L, 3L, 2L, 1L)))
                    .snapshot();
            table.stock().dropColumn("c").addNullColumns("d int64").renameColumn("a", "z");
            sink.complete(written);
        }

        assertThat(table.rows("id", "z", "b", "d")).containsExactly(row(0L, 1000L, 2000L, null), row(1L, 1L, 2L, null));
        assertThat(table.manifest().schema().names()).doesNotContain("a", "c");
    }

    @Test
    void onFileVersion20AnUnfilledRowIsARowOfNulls() throws Exception {
        table.stock().withFileVersion("2.0").create("id int64, c1 int64", Tables.longs(0, 2, 2));

        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 1)) {
            sink.write(List.of(record(
                            ADDRESS + "r ROW<a INT NOT NULL, b ROW<c INT>>",
                            1L,
                            1L,
                            GenericRowData.of(1, GenericRowData.of(2)))))
                    .checkpoint();
        }

        // Arrow leaves null children out of a struct's map.
        assertThat(table.stock().rows("r"))
                .containsExactly(row(Map.of("b", Map.of())), row(Map.of("a", 1, "b", Map.of("c", 2))));
    }

    @Test
    void aBackfillBesideAppendsFollowsACompaction() throws Exception {
        create(10);

        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 2)) {
            table.stock().append(Tables.longs(10, 15, 2)).delete("id = 2");
            SinkHarness.Checkpoint written = sink.write(values(0, 10, 100)).snapshot();
            table.stock().compact().append(Tables.longs(15, 16, 2));
            sink.complete(written);
        }

        assertThat(table.rows("id", "v")).hasSize(15).allSatisfy(row -> {
            long id = (Long) row.get(0);
            assertThat(row.get(1)).isEqualTo(id < 10 ? id + 100 : null);
        });
    }

    @Test
    void aRetractionByKeyTakesItsValueBack() throws Exception {
        create(3);
        String type = "v STRING, id INT";

        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink().primaryKey("id"), 1)) {
            sink.write(List.of(record(type, "x", 2), record(type, "x", 1), record(type, "x", 0)))
                    .checkpoint();
            sink.write(List.of(
                            as(RowKind.DELETE, record(type, "x", 0)),
                            as(RowKind.UPDATE_BEFORE, record(type, "x", 1)),
                            as(RowKind.UPDATE_AFTER, record(type, "y", 1))))
                    .checkpoint();
        }

        assertThat(table.rows("id", "v")).containsExactly(row(0L, null), row(1L, "y"), row(2L, "x"));
    }

    @Test
    void stagedValuesArePublishedWhenOverdueAndAtTheEndOfInput() throws Exception {
        create(LARGE);
        SinkHarness.Checkpoint staged;
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink().option("sink.fill.max-delay", "1 h"), 1)) {
            sink.write(values(0, 3000, 0)).checkpoint();
            sink.write(values(3000, 3010, 0)).checkpoint();
            staged = sink.checkpoint();
            assertThat(List.of(table.version(), filledRows())).containsExactly(3L, 3000L);
        }
        try (SinkHarness<LanceRecord> idle =
                SinkHarness.restore(sink().option("sink.fill.max-delay", "0 s"), 2, staged)) {
            idle.checkpoint();
            idle.checkpoint();
            assertThat(List.of(table.version(), filledRows())).containsExactly(4L, 3010L);
        }
        try (SinkHarness<LanceRecord> ending = SinkHarness.start(sink(), 1)) {
            ending.write(values(3010, 3020, 0)).checkpoint();
            ending.endInput();
            ending.checkpoint();
            assertThat(List.of(table.version(), filledRows())).containsExactly(6L, 3020L);
        }
    }

    @Test
    void aFragmentThatOutgrowsTheWritersMemoryIsStillWrittenOnce() throws Exception {
        create(LARGE);
        table.store().reset();

        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink().option("write.memory", "1 mb"), 1)) {
            sink.write(values(0, LARGE, 0)).checkpoint();
        }

        assertThat(table.store().listNames("data")).hasSize(2);
        assertThat(table.store().bytesWritten("_staging")).isZero();
        assertThat(table.stock().query("v = id")).hasSize(LARGE);
    }

    @ParameterizedTest
    @EnumSource(FailingStore.When.class)
    void aCrashAtAnyStoreCallOfAPublishLosesNoStagedValue(FailingStore.When when) throws Exception {
        create(LARGE);
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 1)) {
            sink.write(values(0, 3000, 0)).checkpoint();
        }
        boolean crashed = true;
        int call = 0;
        while (crashed) {
            call++;
            long before = table.version();
            int faults = table.store().faults();
            SinkHarness.Checkpoint last;
            try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 1)) {
                sink.write(values(1, 3, call)).checkpoint();
                sink.write(values(2, 4, -call)).endInput();
                last = sink.snapshot();
                table.store().crashAtCall(call, when);
                Throwable failure = catchThrowable(() -> sink.complete(last));
                crashed = table.store().faults() > faults;
                assertThat(failure == null || crashed).isTrue();
                table.store().heal();
            }

            SinkHarness.restore(sink(), 1, last).close();

            assertThat(table.stock().query("id < 5", "v"))
                    .containsExactly(row(0L), row(1L + call), row(2L - call), row(3L - call), row(4L));
            assertThat(table.version()).isEqualTo(before + 2);
        }
        assertThat(call).isGreaterThan(8);
    }

    @ParameterizedTest
    @EnumSource(FailingStore.When.class)
    void cellsOfAGroupedTableAreVisibleAtTheirCheckpointOnceWhereverItsCommitCrashes(FailingStore.When when)
            throws Exception {
        create(LARGE);
        try (LanceTable handle = table.open()) {
            handle.group("auto");
        }
        boolean crashed = true;
        int call = 0;
        while (crashed) {
            call++;
            long before = table.version();
            int faults = table.store().faults();
            SinkHarness.Checkpoint last;
            try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink().option("sink.fill.max-delay", "1 h"), 2)) {
                sink.write(values(1, 3, call)).checkpoint();
                assertThat(table.rows("id", "v").get(2)).isEqualTo(row(2L, 2L + call));
                last = sink.write(values(2, 4, -call)).snapshot();
                table.store().crashAtCall(call, when);
                Throwable failure = catchThrowable(() -> sink.complete(last));
                crashed = table.store().faults() > faults;
                assertThat(failure == null || crashed).isTrue();
                table.store().heal();
            }
            SinkHarness.restore(sink(), 1, last).close();

            assertThat(table.rows("id", "v").subList(0, 5))
                    .containsExactly(
                            row(0L, null), row(1L, 1L + call), row(2L, 2L - call), row(3L, 3L - call), row(4L, null));
            assertThat(table.version()).isEqualTo(before + 2);
        }
        assertThat(call).isGreaterThan(8);
    }

    @Test
    void lostRowsStopTheJobUntilItIsToldToSkipThem() throws Exception {
        create(3);
        SinkHarness.Checkpoint written;
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 1)) {
            written = sink.write(values(0, 3, 0)).snapshot();
            table.stock().overwrite("id int64, c1 int64", Tables.longs(10, 13, 2));

            assertThatThrownBy(() -> sink.complete(written))
                    .isInstanceOf(UnrecoverableException.class)
                    .hasMessageContaining("sink.fill.lost-rows");
        }

        try (SinkHarness<LanceRecord> sink =
                SinkHarness.restore(sink().option("sink.fill.lost-rows", "skip"), 1, written)) {
            sink.write(0, record(ADDRESS + "v BIGINT", 0L, 2L, 7L)).checkpoint();
        }

        assertThat(table.rows("id", "v")).containsExactly(row(10L, 7L), row(11L, null), row(12L, null));
    }

    @Test
    void aCheckpointWhoseValuesWereAllSkippedCanBeRestored() throws Exception {
        create(2);
        SinkHarness.Checkpoint skipped;
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink().primaryKey("id"), 1)) {
            skipped = sink.write(0, record("id BIGINT, v INT", 9L, 9)).checkpoint();
        }
        try (SinkHarness<LanceRecord> sink = SinkHarness.restore(sink().primaryKey("id"), 1, skipped)) {
            sink.write(0, record("id BIGINT, v INT", 1L, 1)).checkpoint();
        }
        assertThat(table.rows("id", "v")).containsExactly(row(0L, null), row(1L, 1));
    }

    @Test
    void anExpandedMapFillsOnlyItsOwnKeys() throws Exception {
        table.stock().create("id int64, a int64, b int64", Tables.longs(0, 4, 3));
        var expanding = LanceSink.forRowData(table.store().uri(), Records.type(ADDRESS + "m MAP<STRING, BIGINT>"))
                .fillColumns()
                .option("sink.expand-column", "m");
        try (var sink = SinkHarness.start(expanding, 1)) {
            sink.write(List.of(
                            Records.rowData(0L, 1L, Map.of("b", 1L)),
                            Records.rowData(1L, 1L, Collections.singletonMap("a", null)),
                            Records.rowData(2L, 1L, null),
                            Records.rowData(3L, 1L, new TreeMap<>(Map.of("a", 2L, "b", 3L, "c", 4L))),
                            Records.rowData(0L, 1L, Map.of("c", 5L))))
                    .checkpoint();
        }
        assertThat(table.rows("id", "a", "b", "c"))
                .containsExactly(
                        row(0L, 1000L, 1L, 5L),
                        row(1L, null, 2001L, null),
                        row(2L, 1002L, 2002L, null),
                        row(3L, 2L, 3L, 4L));
    }

    @Test
    void aDeclaredTypeThatDoesNotFitFailsTheJobEvenIfRecordsAreSkipped() throws Exception {
        create(1);
        var skipping = LanceSink.forRowData(table.store().uri(), Records.type(ADDRESS + "c1 STRING"))
                .fillColumns()
                .option("sink.rejected-records", "skip");
        try (var sink = SinkHarness.start(skipping, 1)) {
            assertThatThrownBy(() -> sink.write(0, Records.rowData(0L, 1L, "text")))
                    .isInstanceOf(UnrecoverableException.class)
                    .hasMessageContaining("'c1'");
        }
    }

    @Test
    void badInputIsNamed() throws Exception {
        try (SinkHarness<LanceRecord> byAddress = SinkHarness.start(sink(), 1);
                SinkHarness<LanceRecord> byKey = SinkHarness.start(sink().primaryKey("k"), 1)) {
            assertThatThrownBy(() -> byAddress.write(values(0, 1, 0))).isInstanceOf(TableNotFoundException.class);
            byAddress.checkpoint();
            create(1);

            assertThatThrownBy(() -> byAddress.write(0, record(ADDRESS + "v BIGINT", null, 1L, 0L)))
                    .hasMessageContaining("names no row");
            assertThatThrownBy(() -> byAddress.write(0, record("v BIGINT", 0L)))
                    .hasMessageContaining("_rowaddr BIGINT");
            assertThatThrownBy(() -> byAddress.write(0, record(ADDRESS + "c1 STRING", 0L, 1L, "")))
                    .hasMessageContaining("'c1'");
            assertThatThrownBy(() -> byAddress.write(
                            0, as(RowKind.DELETE, values(0, 1, 0).get(0))))
                    .hasMessageContaining("retraction");
            assertThatThrownBy(() -> byKey.write(0, record("k INT, v INT", 0, 0)))
                    .hasMessageContaining("no column 'k'");
        }
    }
}
