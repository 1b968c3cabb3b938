package io.flinklance.sink;

import static io.flinklance.sink.Records.ID_AND_NAME;
import static io.flinklance.sink.Records.record;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklance.common.LanceRecord;
import io.flinklance.sink.internal.modes.KeyRouter;
import io.flinklance.sink.internal.modes.Router;
import io.flinklance.testing.FailingStore;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class UpsertSinkTest extends TableTestBase {
    private LanceSinkBuilder<LanceRecord> sink() {
        return table.sink().primaryKey("id");
    }

    static LanceRecord as(RowKind kind, LanceRecord record) {
        record.row().setRowKind(kind);
        return record;
    }

    @Test
    void aChangelogOfSeveralTypesCreatesAndGrowsTheTable() throws Exception {
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 1)) {
            sink.write(List.of(as(RowKind.DELETE, Records.named(9)))).checkpoint();
            assertThat(table.version()).as("a deletion alone makes no table").isZero();

            sink.write(Records.named(0, 4)).checkpoint();
            sink.write(List.of(
                            record("score INT, id INT", 7, 0),
                            as(RowKind.UPDATE_BEFORE, Records.named(1)),
                            as(RowKind.UPDATE_AFTER, record(ID_AND_NAME, 1L, "first")),
                            record("score INT, id INT", 8, 1),
                            as(RowKind.UPDATE_AFTER, record(ID_AND_NAME, 1L, "last")),
                            as(RowKind.DELETE, record("id BIGINT", 2L))))
                    .checkpoint();
        }

        assertThat(table.rows("id", "name", "score"))
                .containsExactly(row(0L, null, 7), row(1L, "last", null), row(3L, "row 3", null));
        assertThat(table.version()).isEqualTo(2);
        assertThat(table.manifest().schema().primaryKey()).extracting("name").containsExactly("id");
    }

    @Test
    void aKeyThatTheTableLacksFailsEvenIfRecordsAreSkipped() throws Exception {
        table.stock().create("id int64", List.of(row(1L)));
        try (var sink = SinkHarness.start(table.sink().primaryKey("ID").option("sink.rejected-records", "skip"), 1)) {
            assertThatThrownBy(() -> sink.write(0, record("ID BIGINT", 1L))).hasMessageContaining("no column 'ID'");
        }
    }

    @Test
    void aCompositeKeyOfLongTextsTellsRowsApart() throws Exception {
        String type = "id INT, region STRING, n INT";
        String region = "a region whose name is too long to be kept exactly ";
        table.stock().create("id int32, region string, n int32", List.of(row(1, region + 1, 0), row(1, region + 2, 0)));

        try (SinkHarness<LanceRecord> sink = SinkHarness.start(table.sink().primaryKey("region", "id"), 1)) {
            sink.write(List.of(record(type, 1, region + 2, 5), record(type, 2, region + 2, 6)))
                    .checkpoint();
        }

        assertThat(table.rows("n", "region"))
                .containsExactly(row(0, region + 1), row(5, region + 2), row(6, region + 2));
    }

    @Test
    void keysThatRepeatAcrossBuffersFilesAndAbortedCheckpointsEndOnce() throws Exception {
        LanceSinkBuilder<LanceRecord> small =
                sink().option("write.memory", "1 mb").option("write.max-rows-per-file", "700");
        SinkHarness.Checkpoint pending;
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(small, 1)) {
            for (int round = 0; round < 4; round++) {
                sink.write(round(round));
                if (round == 1) {
                    sink.flush(0);
                }
            }
            pending = sink.snapshot();
        }

        try (SinkHarness<LanceRecord> rescaled = SinkHarness.restore(small, 3, pending)) {
            assertThat(table.rows("id", "name"))
                    .hasSize(3000)
                    .allMatch(row -> row.get(1).equals("round 3"));
            rescaled.write(round(4)).checkpoint();
        }

        assertThat(table.rows("id", "name"))
                .hasSize(3000)
                .allMatch(row -> row.get(1).equals("round 4"));
        assertThat(table.manifest().fragments()).allMatch(fragment -> fragment.deletion() == null);
    }

    private static List<LanceRecord> round(int round) {
        return LongStream.range(0, 3000)
                .mapToObj(id -> record(ID_AND_NAME, id, "round " + round))
                .toList();
    }

    @ParameterizedTest
    @EnumSource(FailingStore.When.class)
    void aCrashAtAnyStoreCallOfACommitEndsWithOneVersionOfIt(FailingStore.When when) throws Exception {
        table.stock().create("id int64, name string", List.of(row(0L, ""), row(1L, ""), row(2L, "kept")));
        boolean crashed = true;
        for (int call = 1; crashed; call++) {
            String name = "call " + call;
            long before = table.version();
            int faults = table.store().faults();
            SinkHarness.Checkpoint checkpoint;
            try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(), 2)) {
                checkpoint = sink.write(List.of(record(ID_AND_NAME, 0L, name), record(ID_AND_NAME, 1L, name)))
                        .snapshot();
                table.store().crashAtCall(call, when);
                Throwable failure = catchThrowable(() -> sink.complete(checkpoint));
                crashed = table.store().faults() > faults;
                assertThat(failure == null || crashed).isTrue();
                table.store().heal();
            }

            SinkHarness.restore(sink(), 1, checkpoint).close();

            assertThat(table.rows("id", "name")).containsExactly(row(0L, name), row(1L, name), row(2L, "kept"));
            assertThat(table.version()).isEqualTo(before + 1);
        }
        assertThat(table.version()).isGreaterThan(8);
    }

    @Test
    void aCheckpointThatChangedNoRowCanBeRestored() throws Exception {
        SinkHarness.Checkpoint last = null;
        // First with no table, then with one.
        for (long id = 0; id < 3; id++) {
            try (SinkHarness<LanceRecord> sink = SinkHarness.restore(sink(), 1, last)) {
                sink.write(Records.named(0, id)).checkpoint();
                last = sink.write(List.of(Records.named(9), as(RowKind.DELETE, Records.named(9))))
                        .checkpoint();
            }
        }
        table.assertIds(2);
    }

    @Test
    void anOldAttemptThatUsesUpTheKeyLogDuringTheRestoreLeavesOneCopy() throws Exception {
        try (SinkHarness<LanceRecord> old = SinkHarness.start(sink(), 1)) {
            SinkHarness.Checkpoint taken = old.write(Records.named(0, 2)).snapshot();
            FutureTask<SinkHarness.Checkpoint> oldCommit = new FutureTask<>(() -> old.complete(taken));
            table.store()
                    .onCall(
                            1,
                            FailingStore.When.BEFORE,
                            request -> request.key().endsWith(".keys"),
                            oldCommit);

            SinkHarness.restore(sink(), 1, taken).close();

            assertThat(oldCommit).succeedsWithin(Duration.ZERO);
        }
        table.assertIds(2);
        assertThat(table.version()).isEqualTo(1);
    }

    @Test
    void aRecordWithoutItsKeyIsRejectedByName() throws Exception {
        table.stock().create("id int64, name string", List.of(row(0L, "")));
        List<LanceRecord> keyless = List.of(record(ID_AND_NAME, null, "x"), record("name STRING", "x"));

        try (SinkHarness<LanceRecord> failing = SinkHarness.start(sink(), 1);
                SinkHarness<LanceRecord> skipping =
                        SinkHarness.start(sink().option("sink.rejected-records", "skip"), 1)) {
            keyless.forEach(
                    record -> assertThatThrownBy(() -> failing.write(0, record)).hasMessageContaining("'id'"));
            skipping.write(keyless).write(Records.named(0, 1)).checkpoint();
        }

        assertThat(table.rows("id", "name")).containsExactly(row(0L, "row 0"));
    }

    @Test
    void aKeyGoesToOneWriterWhateverItsType() {
        Router router = new KeyRouter(List.of("id"));
        Set<Integer> used = new HashSet<>();
        for (int id = 0; id < 100; id++) {
            LanceRecord wide = Records.named(id);
            LanceRecord narrow = record("score INT, id INT", 0, id);
            int channel = Math.floorMod(router.hashOf(wide.type()).applyAsLong(wide.row()), 5);
            assertThat(Math.floorMod(router.hashOf(narrow.type()).applyAsLong(narrow.row()), 5))
                    .isEqualTo(channel);
            used.add(channel);
        }
        assertThat(used).containsExactlyInAnyOrder(0, 1, 2, 3, 4);
    }
}
