package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.maintenance.TestTable.FLAT;
import static io.flinklance.internal.table.maintenance.TestTable.GROUPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.maintenance.compact.InJobCompactor;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.maintenance.Verification;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What compaction, folds, views and verification cost on a store that overlaps requests. */
class RemoteMaintenanceTest {
    private static final int FRAGMENTS = 64;

    @TempDir
    Path directory;

    /** Makes fragments with a file and a deleted row each, in few versions. */
    private TestTable table(String layout) {
        TestTable table = new TestTable(FailingStore.remote(directory.resolve("t"))).create(layout, true, 1);
        RowEdits.appendFragments(
                table.writer,
                TestTable.COLUMNS,
                IntStream.range(1, FRAGMENTS)
                        .mapToObj(i -> Tables.longs(10L * i, 10L * i + 10, 3))
                        .toList());
        RowEdits.delete(table.writer, id -> id % 10 == 0);
        table.store.reset();
        return table;
    }

    private TestTable overlaid() {
        TestTable table = table(GROUPED);
        Tables.commit(
                table.writer,
                draft -> IntStream.range(0, FRAGMENTS).forEach(id -> TestTable.overlay(draft, id, "c1", 1, 2)));
        table.store.reset();
        return table;
    }

    private static void assertCost(TestTable table, int roundTrips, int requests) {
        assertThat(table.store.roundTrips()).as("round trips").isLessThanOrEqualTo(roundTrips);
        assertThat(table.store.requests()).as("requests").isLessThanOrEqualTo(requests);
    }

    private static void beforeTheCommit(TestTable table, Runnable rival) {
        table.store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT_IF_ABSENT, "_versions/"), () -> {
            rival.run();
            table.store.reset();
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {18, 1000})
    void aCompactionOverlapsItsReadsAndItsFiles(int targetRows) {
        try (TestTable table = table(GROUPED)) {
            List<Long> progress = new ArrayList<>();
            Thread caller = Thread.currentThread();

            CompactionResult result = table.maintenance()
                    .compact(CompactionOptions.defaults().withTargetRows(targetRows), (stage, done, total) -> {
                        assertThat(Thread.currentThread()).isSameAs(caller);
                        progress.add(done);
                    });

            assertCost(table, 30, 3 * FRAGMENTS);
            assertThat(result.fragmentsAdded()).isEqualTo(targetRows == 18 ? FRAGMENTS / 2 : 1);
            assertThat(progress).isSorted().endsWith(9L * FRAGMENTS);
            assertThat(table.rows()).isEqualTo(table.rows(result.version() - 1));
        }
    }

    @Test
    void dictionariesAreFittedWithTheirFilesOpenedAhead() {
        try (TestTable table = new TestTable(FailingStore.remote(directory))) {
            String columns = "word dict:string:int8:false";
            Tables.commit(table.writer, draft -> {
                draft.startAfresh(FileVersion.V2_2);
                draft.setSchema(Schemas.parse(columns));
            });
            RowEdits.appendFragments(table.writer, columns, Collections.nCopies(FRAGMENTS, List.of(List.of("w"))));
            table.store.reset();

            assertThat(table.compact().fragmentsRemoved()).isEqualTo(FRAGMENTS);

            assertCost(table, 25, 2 * FRAGMENTS + 20);
            assertThat(table.store.requests(Kind.GET, "data/")).isEqualTo(2 * FRAGMENTS);
        }
    }

    @Test
    void aJobsCompactionOverlapsItsReads() {
        try (TestTable table = table(FLAT);
                BufferAllocator allocator = Allocators.create();
                TableHandle fresh = table.open(Long.MAX_VALUE)) {
            CompactionResult result = new InJobCompactor(fresh.context(), FileWriteOptions::defaults, allocator).run();

            assertCost(table, 30, 3 * FRAGMENTS);
            assertThat(result.fragmentsRemoved()).isEqualTo(FRAGMENTS);
        }
    }

    @Test
    void aCompactionThatLosesToStockLanceReadsOnlyItsDeletionFile() {
        try (TestTable table = table(FLAT)) {
            beforeTheCommit(table, () -> StockLance.at(directory.resolve("t")).delete("id = 105"));

            long version = table.compact().version();

            assertCost(table, 12, 16);
            assertThat(table.store.requests(Kind.GET, "_deletions/")).isOne();
            assertThat(table.store.requests(Kind.GET, "data/") + table.store.requests(Kind.PUT, "data/"))
                    .isZero();
            assertThat(StockLance.at(directory.resolve("t")).rows())
                    .hasSize(9 * FRAGMENTS - 1)
                    .isEqualTo(table.rows(version - 1));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {FLAT, GROUPED})
    void aCompactionThatLosesToAFillReadsTheOtherRowsFromItsOwnCopy(String layout) {
        try (TestTable table = table(layout)) {
            beforeTheCommit(table, () -> table.fill(20, "c1", 500));

            long version = table.compact().version();

            assertCost(table, 16, 22);
            assertThat(table.store.keys(Kind.GET, "data/")).hasSize(2);
            assertThat(table.store.requests(Kind.PUT, "data/")).isOne();
            assertThat(table.store.requests(Kind.GET, "_deletions/")).isZero();
            assertThat(table.rows()).isEqualTo(table.rows(version - 1));
            assertThat(table.lineage(version)).isEqualTo(table.lineage(version - 1));
        }
    }

    @Test
    void lateCellsOfEarlierWinnersComeFromTheCopyToo() {
        try (TestTable table = table(GROUPED)) {
            table.store.onCall(1, When.AFTER, request -> request.is(Kind.PUT, "data/"), () -> {
                Tables.commit(
                        table.writer,
                        draft -> IntStream.range(0, 10).forEach(id -> TestTable.overlay(draft, id, "c1", 1, 2)));
                beforeTheCommit(table, () -> {
                    Tables.commit(table.writer, draft -> TestTable.overlay(draft, 9, "c2", 1, 3));
                    table.store.onCall(2, When.AFTER, request -> request.is(Kind.PUT_IF_ABSENT, "_versions/"), () -> {
                        assertCost(table, 15, 22);
                        // These are the fragment's file and two overlays, and the copy with its overlay.
                        assertThat(table.store.keys(Kind.GET, "data/")).hasSize(5);
                    });
                });
            });

            // The last version folds the overlay.
            long version = table.compact().version() - 1;

            Manifest rewritten = table.writer.context().manifest(version);
            assertThat(table.writer
                            .context()
                            .resolver(rewritten, rewritten.schema())
                            .filesOf(rewritten.fragments().first()))
                    .extracting(DataFile::level)
                    .containsExactly(0, 1);
            assertThat(table.rows()).isEqualTo(table.rows(version)).isEqualTo(table.rows(version - 1));
        }
    }

    @Test
    void aFoldOverlapsItsCopiesAndMakesNoneAgainAfterALostRace() {
        try (TestTable table = overlaid()) {
            List<List<Object>> rows = table.rows();
            table.store.reset();
            beforeTheCommit(table, () -> {
                assertCost(table, 25, 3 * FRAGMENTS + 20);
                assertThat(table.store.requests(Kind.PUT, "data/")).isEqualTo(FRAGMENTS);
                table.append(10);
            });

            table.writer.ungroup();

            assertCost(table, 25, 35);
            assertThat(table.store.requests(Kind.GET, "data/") + table.store.requests(Kind.PUT, "data/"))
                    .isZero();
            assertThat(StockLance.at(directory.resolve("t")).rows())
                    .hasSize(rows.size() + 10)
                    .containsAll(rows);
        }
    }

    @Test
    void aViewOverlapsItsCopiesAndARefreshMakesOnlyThoseThatChanged() {
        try (TestTable table = overlaid()) {
            String view = table.store.uri() + "/view";
            table.store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT_IF_ABSENT, "view/_versions/"), () -> {
                assertCost(table, 25, 3 * FRAGMENTS + 20);
                Tables.commit(table.writer, draft -> TestTable.overlay(draft, 7, "c1", 2, 3));
            });
            long first = table.maintenance().publish(view);
            table.store.reset();

            assertThat(table.maintenance().publish(view)).isEqualTo(first + 1);

            assertCost(table, 32, 36);
            assertThat(table.store.requests(Kind.PUT, "view/data/")).isOne();
            assertThat(StockLance.at(directory.resolve("t/view")).rows()).isEqualTo(table.rows());
        }
    }

    @Test
    void closingAJobsMaintenanceEndsRequestsThatHang() {
        BackgroundMaintenance.Settings settings =
                new BackgroundMaintenance.Settings(true, Retention.of(1, null), null, Duration.ZERO);
        try (TestTable table = table(FLAT);
                BufferAllocator allocator = Allocators.create();
                FailingStore.Hold deletion =
                        table.store.hold(When.BEFORE, request -> request.is(Kind.GET, "_deletions/"));
                FailingStore.Hold tags =
                        table.store.hold(When.BEFORE, request -> request.is(Kind.LIST, Tags.DIRECTORY))) {
            List<String> files = table.files("");
            try (BackgroundMaintenance background = table.inBackground(settings, allocator)) {
                background.tick(Long.MAX_VALUE);
                deletion.awaitArrival();
                tags.awaitArrival();
            }

            assertThat(Thread.getAllStackTraces().values().stream().flatMap(Arrays::stream))
                    .noneMatch(frame -> frame.getMethodName().equals("arriveAndWait"));
            assertThat(table.files("")).isEqualTo(files);
        }
    }

    @Test
    void aCopyThatFailsLeavesNoFileOfTheOthers() {
        try (TestTable table = overlaid()) {
            List<String> files = table.files("");
            table.store.failCall(40, When.BEFORE, request -> request.is(Kind.PUT, "data/"));
            assertThatThrownBy(table.writer::ungroup).hasMessageContaining("Injected");
            assertThat(table.files("data")).isSubsetOf(files);

            table.store.failCall(40, When.BEFORE, request -> request.is(Kind.PUT, "view/data/"));
            assertThatThrownBy(() -> table.maintenance().publish(table.store.uri() + "/view"))
                    .hasMessageContaining("Injected");
            assertThat(table.files("view")).isEmpty();
        }
    }

    @Test
    void verificationOverlapsFilesAndVersionsAndKeepsItsOrder() {
        try (TestTable table = table(GROUPED);
                TableHandle local = Tables.handle(directory.resolve("t"))) {
            IntStream.range(0, FRAGMENTS).forEach(id -> table.fill(id, "c1", id));
            List<String> files = table.files("");
            int groupManifests = table.files("_column_manifests").size();
            table.store.reset();
            assertThat(table.maintenance().verify(true, Progress.NONE).problems())
                    .isEmpty();
            // A group manifest is also loaded for look-ups, and a data file is checked again once a fill has narrowed
            // it.
            assertCost(table, 30, files.size() + groupManifests + FRAGMENTS + 10);

            IntStream.range(0, files.size())
                    .filter(i -> i % 7 == 0)
                    .forEach(i -> table.store.put(files.get(i), new byte[9]));
            Verification damaged = table.maintenance().verify(true, Progress.NONE);
            assertThat(damaged.problems()).hasSizeGreaterThan(30);
            assertThat(damaged).isEqualTo(local.maintenance().verify(true, Progress.NONE));
        }
    }

    @Test
    void aDamagedFileIsBlamedOnAKeptVersionIfTheFirstToUseItExpires() {
        try (TestTable table = new TestTable(FailingStore.remote(directory)).create(FLAT, false, 4)) {
            String key = PagedExpiryTest.filesOf(table, 0).get(0).key();
            table.store.put(key, new byte[9]);
            table.store.onCall(1, When.BEFORE, request -> request.is(Kind.GET, key), () -> table.expire(2));

            assertThat(table.maintenance().verify(true, Progress.NONE).problems())
                    .singleElement()
                    .asString()
                    .startsWith("Version 3: ")
                    .contains(key);
        }
    }
}
