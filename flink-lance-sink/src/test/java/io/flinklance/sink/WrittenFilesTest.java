package io.flinklance.sink;

import static io.flinklance.sink.Records.ID_AND_NAME;
import static io.flinklance.sink.Records.named;
import static io.flinklance.sink.Records.range;
import static io.flinklance.sink.Records.record;
import static io.flinklance.sink.Records.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.common.LanceRecord;
import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.commit.Committer;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.sink.SinkHarness.Checkpoint;
import io.flinklance.table.LanceTable;
import io.flinklance.testing.FullSuite;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.apache.flink.metrics.Counter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files and versions that the sink makes, and those that it must not make. */
class WrittenFilesTest extends TableTestBase {
    @Test
    void idleCheckpointsTouchNothingAndStillRestore() throws Exception {
        Checkpoint last = null;
        try (var sink = SinkHarness.start(table.sink(), 4)) {
            sink.write(named(0, 2)).checkpoint();
            table.store().reset();
            for (int i = 0; i < 100; i++) {
                last = sink.checkpoint();
            }
            assertThat(table.store().requests()).isZero();
        }
        try (var sink = SinkHarness.restore(table.sink(), 1, last)) {
            sink.write(named(2, 3)).checkpoint();
        }
        table.assertIds(3);
        assertThat(table.version()).isEqualTo(2);
        assertThat(table.store().listNames("data")).hasSize(3);
    }

    @Test
    @FullSuite
    void aCheckpointCostsTheSameRequestsAt10And10000Versions() throws Exception {
        try (var sink = SinkHarness.start(table.sink(), 1);
                TableContext other = TableContext.open(table.store().uri(), Map.of())) {
            for (long id = 0; id < 9; id++) {
                sink.write(0, named(id)).checkpoint();
            }
            long early = requestsOfACheckpoint(sink, 9);
            for (int i = 0; i < 10_000; i++) {
                String value = Integer.toString(i);
                new Committer(other).commit(draft -> draft.setConfig("count", value));
            }
            sink.write(0, named(10)).checkpoint();

            assertThat(requestsOfACheckpoint(sink, 11)).isEqualTo(early);
            assertThat(table.store().requests(Kind.LIST)).isZero();
        }
    }

    @Test
    void aFileThatIsClosedToFreeMemoryCountsAsSentAtOnce() throws Exception {
        try (var sink = SinkHarness.start(table.sink().option("write.batch-size", "1"), 1)) {
            Counter sent = sink.writerMetrics().getNumBytesSendCounter();
            for (long id = 0; id < 8; id++) {
                sink.write(0, Records.record("id BIGINT, c" + id + " BIGINT", id, id));
            }
            assertThat(sent.getCount()).isPositive();

            sink.checkpoint();
            assertThat(sent.getCount()).isEqualTo(table.store().bytesWritten("data/"));
        }
    }

    private long requestsOfACheckpoint(SinkHarness<LanceRecord> sink, long id) throws Exception {
        table.store().reset();
        sink.write(0, named(id)).checkpoint();
        return table.store().requests();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{\"version\":1}", "{\"version\":900}", "garbage"})
    void shuffledListingsAndABadHintDoNotMisleadACommit(String hint) throws Exception {
        table.store().shuffleListings(1);
        String key = "_versions/latest_version_hint.json";
        try (var sink = SinkHarness.start(table.sink(), 1)) {
            for (long id = 0; id < 8; id += 2) {
                sink.write(0, named(id)).checkpoint();
                write(table.sink(), id + 1, id + 2);
                if (hint.isEmpty()) {
                    table.store().delete(key);
                } else {
                    table.store().put(key, hint.getBytes(StandardCharsets.UTF_8));
                }
            }
        }
        table.assertIds(8);
        assertThat(table.version()).isEqualTo(8);
    }

    @Test
    void stateDoesNotGrowWithTheTable() throws Exception {
        try (var sink = SinkHarness.start(table.sink().option("write.max-rows-per-file", "1"), 1)) {
            sink.write(named(0, 1)).checkpoint();
            long small = sink.checkpoint().state().getStateSize();
            sink.write(named(1, 300)).checkpoint();
            assertThat(sink.checkpoint().state().getStateSize())
                    .isEqualTo(small)
                    .isLessThan(1000);
        }
    }

    @Test
    void aTableThatAnotherWriterCreatesFirstMustHaveTheLayoutAskedFor() throws Exception {
        try (var sink = SinkHarness.start(table.sink().columnGroups("auto"), 1)) {
            write(table.sink(), 0, 1);
            sink.write(named(1, 2));
            assertThatThrownBy(sink::checkpoint).hasMessageContaining("the table is flat");
        }
    }

    @Test
    void filesRollByRows() throws Exception {
        try (var sink = SinkHarness.start(table.sink().option("write.max-rows-per-file", "40"), 1)) {
            sink.write(named(0, 100)).checkpoint();
        }
        assertThat(table.manifest().fragments())
                .extracting(Fragment::physicalRows)
                .containsExactly(40L, 40L, 20L);
        assertThat(table.stock().rows("id")).extracting(row -> row.get(0)).isEqualTo(range(0, 100));
    }

    @Test
    void filesRollBySize() throws Exception {
        Random random = new Random(1);
        try (var sink = SinkHarness.start(table.sink().option("write.max-file-size", "100 kb"), 1)) {
            for (long id = 0; id < 1000; id++) {
                byte[] noise = new byte[1000];
                random.nextBytes(noise);
                sink.write(0, record("id BIGINT, noise BYTES", id, noise));
            }
            sink.checkpoint();
        }
        assertThat(table.store().list("data"))
                .hasSizeBetween(5, 11)
                .allSatisfy(file -> assertThat(file.size()).isLessThan(210 << 10));
        table.assertIds(1000);
    }

    @Test
    void manyInterleavedTypesMakeAFileEachAndNotAFilePerRow() throws Exception {
        try (var sink = SinkHarness.start(table.sink(), 1)) {
            for (long id = 0; id < 4000; id++) {
                sink.write(0, record("id BIGINT, c" + id % 20 + " BIGINT", id, -id));
            }
            sink.checkpoint();
        }
        assertThat(table.manifest().fragments()).hasSize(20);
        table.assertIds(4000);
    }

    @Test
    void moreTypesThanCanBeOpenStillShareFilesAndKeepTheirOrder() throws Exception {
        try (var sink = SinkHarness.start(table.sink().option("write.memory", "1 mb"), 1)) {
            for (long id = 0; id < 1500; id++) {
                sink.write(0, record("id BIGINT, c" + id % 150 + " BIGINT", id, -id));
            }
            sink.checkpoint();
        }
        assertThat(table.manifest().fragments()).hasSize(150);
        List<Long> ids =
                table.stock().rows().stream().map(row -> (Long) row.get(0)).toList();
        assertThat(ids).containsExactlyInAnyOrderElementsOf(range(0, 1500));
        assertThat(ids.stream().filter(id -> id % 150 == 149).toList()).isSorted();
    }

    @Test
    void typesThatTakeTurnsAtTheOpenFilesLoseNoValue() throws Exception {
        var small = table.sink().option("write.memory", "1 mb").option("write.batch-size", "3");
        try (var sink = SinkHarness.start(small, 1)) {
            for (long id = 0; id < 600; id++) {
                long column = id < 60 ? id % 8 : id % 150;
                sink.write(0, record("id BIGINT, c" + column + " BIGINT", id, -id));
            }
            sink.checkpoint();
        }
        List<List<Object>> rows = table.stock().rows();
        assertThat(rows).extracting(row -> row.get(0)).containsExactlyInAnyOrderElementsOf(range(0, 600));
        assertThat(rows)
                .allSatisfy(row -> assertThat(row.stream().filter(Objects::nonNull))
                        .containsExactly(row.get(0), -(Long) row.get(0)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1", "2.2"})
    void aNewTableHasTheFileVersionAskedForAndKeepsIt(String version) throws Exception {
        write(table.sink().option("write.file-version", version).option("write.stable-row-ids", "true"), 0, 2);
        write(table.sink(), 2, 4);

        assertThat(table.manifest().fileVersion().text()).isEqualTo(version);
        assertThat(table.manifest().hasStableRowIds()).isTrue();
        table.assertIds(4);
    }

    @ParameterizedTest
    @CsvSource({
        "write.file-version, 2.1, has file version 2.2",
        "write.stable-row-ids, true, without them",
        "column-groups, auto, is flat",
        "name.arrow.fixed-size-list.size, 4, string"
    })
    void anOptionThatConflictsWithTheTableIsRefusedAtTheStart(String key, String value, String reason)
            throws Exception {
        write(table.sink(), 0, 1);
        assertThatThrownBy(() -> SinkHarness.start(table.sink().option(key, value), 1))
                .isInstanceOf(UnrecoverableException.class)
                .hasMessageContainingAll(key, reason);
    }

    @Test
    void aGroupThatListsAnUnknownColumnIsRefusedAtTheStart() {
        var sink = LanceSink.forRowData(table.store().uri(), type(ID_AND_NAME)).columnGroups("a:id,nmae");
        assertThatThrownBy(() -> SinkHarness.start(sink, 1)).hasMessageContaining("'nmae'");
    }

    @Test
    void aVectorSizeForAnUnknownColumnIsRefusedWhereColumnsAreMade() throws Exception {
        var sink = LanceSink.forRowData(table.store().uri(), type("id BIGINT, v ARRAY<FLOAT>"))
                .vectorSize("vv", 2);
        assertThatThrownBy(() -> SinkHarness.start(sink, 1)).hasMessageContaining("'vv.arrow");
        write(table.sink(), 0, 1);
        assertThatThrownBy(() -> SinkHarness.start(sink, 1)).hasMessageContaining("'vv.arrow");
    }

    @Test
    void compressionMakesSmallerFilesThatRealLanceReads() throws Exception {
        write(table.sink(), 0, 5000);
        write(table.sink().option("write.compression", "zstd").option("write.compression-level", "5"), 5000, 10_000);

        List<Long> sizes = table.manifest().fragments().stream()
                .map(fragment -> fragment.rootFiles().get(0).sizeBytes())
                .toList();
        assertThat(sizes.get(1)).isLessThan(sizes.get(0));
        assertThat(table.rows("id", "name").get(9999)).containsExactly(9999L, "row 9999");
    }

    @Test
    void compactionKeepsTheCompressionThatASinkLastAskedFor() throws Exception {
        write(table.sink().option("write.compression", "zstd").option("write.compression-level", "5"), 0, 5000);
        write(table.sink(), 5000, 5001);
        long compressed = compactedBytes();
        write(table.sink().option("write.compression", "none"), 5001, 5002);

        assertThat(compressed).isLessThan(compactedBytes() * 3 / 4);
        table.assertIds(5002);
    }

    private long compactedBytes() {
        try (LanceTable opened = table.open()) {
            opened.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
        }
        assertThat(table.manifest().fragments()).hasSize(1);
        return table.manifest().fragments().first().rootFiles().get(0).sizeBytes();
    }

    private static void write(LanceSinkBuilder<LanceRecord> builder, long from, long to) throws Exception {
        try (var sink = SinkHarness.start(builder, 1)) {
            sink.write(named(from, to)).checkpoint();
        }
    }
}
