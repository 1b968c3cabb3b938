package io.flinklance.sink;

import static io.flinklance.sink.Records.named;
import static io.flinklance.sink.Records.record;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.common.LanceRecord;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.sink.SinkHarness.Checkpoint;
import io.flinklance.table.LanceTable;
import io.flinklance.testing.StockLance;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compaction, expiry and the published view, as the sink drives them. */
@Timeout(90)
class UpkeepTest extends TableTestBase {
    private LanceSinkBuilder<LanceRecord> byDefault() {
        return LanceSink.forRecords(table.store().uri());
    }

    @Test
    void aTrickleAtParallelism16MakesNoEmptyFileAndFewFragments() throws Exception {
        try (var sink = SinkHarness.start(byDefault(), 16)) {
            for (long id = 0; id < 300; id += 3) {
                sink.write(named(id, id + 3)).checkpoint();
            }
            checkpointUntil(sink, () -> table.manifest().fragments().size() < 30);
        }
        assertThat(table.manifest().fragments()).allMatch(fragment -> fragment.physicalRows() > 0);
        assertThat(table.manifest().groups()).isNull();
        table.assertIds(300);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTableThatStockLanceCreatedIsCompactedOnlyIfAsked(boolean asked) throws Exception {
        try (var sink = SinkHarness.start(asked ? byDefault().option("sink.compaction", "true") : byDefault(), 40)) {
            table.stock().create("id int64, name string", List.of(row(0L, "row 0")));
            sink.write(named(1, 41)).endInput();
            sink.checkpoint();
        }
        assertThat(table.manifest().fragments()).hasSize(asked ? 1 : 41);
        table.assertIds(41);
    }

    @Test
    void expiryRunsInTheJobAndKeepsTheHistoryThatPendingRowsNeed() throws Exception {
        try (var sink = SinkHarness.start(table.sink().option("sink.retention.versions", "1"), 1)) {
            for (long id = 0; id < 10; id++) {
                sink.write(0, named(id)).checkpoint();
            }
            Checkpoint earlier = sink.snapshot();
            sink.write(0, named(10));
            table.stock().renameColumn("name", "title").addNullColumns("name string");
            awaitByRepeating(() -> sink.complete(earlier), () -> versionsKept() <= 4);
            sink.endInput();
            sink.checkpoint();
        }
        assertThat(versionsKept()).isEqualTo(1);
        assertThat(table.rows("id", "title", "name")).hasSize(11).contains(row(10L, "row 10", null));
    }

    private long versionsKept() {
        return table.store().listNames("_versions").stream()
                .filter(name -> name.endsWith(".manifest"))
                .count();
    }

    @Test
    void theViewOfAGroupedTableFollowsTheJobAndEndsComplete() throws Exception {
        Path view = directory.resolve("view");
        var builder = LanceSink.forRecords(directory.resolve("table").toString())
                .columnGroups("auto")
                .option("sink.publish.path", view.toString())
                .option("sink.publish.interval", "1 h");
        try (var sink = SinkHarness.start(builder, 1)) {
            sink.write(named(0, 2)).checkpoint();
            checkpointUntil(sink, () -> Files.exists(view.resolve(ManifestNaming.V2.key(1))));
            sink.write(named(2, 4)).checkpoint();
            assertThat(StockLance.at(view).count()).isEqualTo(2);
            sink.write(named(4, 6)).endInput();
            sink.checkpoint();
        }
        assertThat(StockLance.at(view).rows())
                .isEqualTo(table.rows("id", "name"))
                .hasSize(6);
    }

    @Test
    void theLayoutCanChangeBesideTheJobAndBeforeItsRestore() throws Exception {
        var builder = table.sink().columnGroups("a:id;b:name");
        Checkpoint pending;
        try (var sink = SinkHarness.start(builder, 1);
                LanceTable handle = checkpointed(sink)) {
            sink.write(named(2, 4));
            handle.group("c:name");
            sink.checkpoint();
            pending = sink.write(0, record("id BIGINT, x INT", 4L, 1)).snapshot();
            handle.ungroup();
        }
        SinkHarness.restore(builder, 1, pending).close();
        assertThat(table.manifest().groups()).isNull();
        table.assertIds(5);
    }

    private LanceTable checkpointed(SinkHarness<LanceRecord> sink) throws Exception {
        sink.write(named(0, 2)).checkpoint();
        return table.open();
    }

    private static void checkpointUntil(SinkHarness<?> sink, BooleanSupplier done) throws Exception {
        awaitByRepeating(sink::checkpoint, done);
    }

    private static void awaitByRepeating(Callable<?> step, BooleanSupplier done) throws Exception {
        do {
            step.call();
            Thread.sleep(20);
        } while (!done.getAsBoolean());
    }
}
