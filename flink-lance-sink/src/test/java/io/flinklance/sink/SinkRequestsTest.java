package io.flinklance.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.common.LanceRecord;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what the writers and the commit operator ask of a remote store at a checkpoint. */
class SinkRequestsTest {
    private SinkTable table;
    private FailingStore store;

    @BeforeEach
    void open(@TempDir Path directory) {
        table = new SinkTable(FailingStore.remote(directory));
        store = table.store();
    }

    @AfterEach
    void close() {
        table.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theFilesOfACheckpointAreFinishedSideBySide(boolean upserts) throws Exception {
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(upserts), 1)) {
            writeThreeTypes(sink, 0).checkpoint();
            writeThreeTypes(sink, 12);
            store.reset();

            SinkHarness.Checkpoint taken = sink.snapshot();

            assertThat(store.requests(Kind.PUT, "data/")).isEqualTo(6);
            // The second is the manifest that the next row will need.
            assertThat(store.roundTrips()).isLessThanOrEqualTo(2);
            assertThat(store.listNames("data")).hasSize(12);
            sink.complete(taken);
        }
        table.assertIds(24);
    }

    @Test
    void theSinkAddsNoRoundTripToTheCommitOfAnAppend() throws Exception {
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(false), 2)) {
            sink.write(Records.named(0, 8)).checkpoint();
            SinkHarness.Checkpoint taken = sink.write(Records.named(8, 16)).snapshot();

            store.reset();

            sink.complete(taken);

            assertThat(store.roundTrips()).isLessThanOrEqualTo(3);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFileThatIsLostInTheBackgroundFailsTheCheckpoint(boolean upserts) throws Exception {
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(upserts), 1)) {
            store.failCall(1, When.BEFORE, request -> request.is(Kind.PUT, "data/"));
            sink.write(Records.named(0, 8));

            assertThatThrownBy(sink::snapshot).hasMessageContaining("Injected fault");
        }
        assertThat(table.version()).isZero();
        assertThat(store.listNames("data")).allMatch(name -> name.endsWith(".lance"));
    }

    @Test
    void oneLookAtTheTableChecksTheNewColumnsOfAllWriters() throws Exception {
        int writers = 8;
        try (SinkHarness<LanceRecord> sink = SinkHarness.start(sink(false), writers)) {

            assertThat(store.roundTrips()).isLessThanOrEqualTo(2);
            sink.write(Records.named(0, writers));
            long oneLook = store.requests(Kind.LIST) / (writers + 1);
            store.reset();

            sink.snapshot();

            // Each writer also looks early for its next row.
            assertThat(store.requests(Kind.LIST)).isLessThanOrEqualTo((writers + 1) * oneLook);
        }
    }

    private LanceSinkBuilder<LanceRecord> sink(boolean upserts) {
        LanceSinkBuilder<LanceRecord> sink = table.sink().option("write.max-rows-per-file", "2");
        return upserts ? sink.primaryKey("id") : sink;
    }

    private static SinkHarness<LanceRecord> writeThreeTypes(SinkHarness<LanceRecord> sink, long firstId)
            throws Exception {
        for (long id = firstId; id < firstId + 12; id++) {
            sink.write(0, Records.record("id BIGINT, c" + id % 3 + " INT", id, 1));
        }
        return sink;
    }
}
