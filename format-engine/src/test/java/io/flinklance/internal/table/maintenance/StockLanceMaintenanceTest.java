package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.maintenance.TestTable.FLAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Maintenance;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.maintenance.Tag;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.CommitBuilder;
import org.lance.Ref;
import org.lance.Transaction;
import org.lance.index.IndexType;
import org.lance.operation.Delete;
import org.roaringbitmap.RoaringBitmap;

/** Real Lance judges what maintenance leaves. */
class StockLanceMaintenanceTest {
    private static final Retention ONLY_THE_NEWEST = Retention.of(1, null).withOrphanAge(Duration.ZERO);

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void indexedQueriesStayRightThroughCompactionAndExpiry(boolean stableRowIds) {
        try (TestTable table = new TestTable(TestTable.storeAt(directory)).create(FLAT, stableRowIds, 3)) {
            StockLance stock = StockLance.at(directory).createIndex("c1").delete("id = 4");
            table.append(10);
            table.append(10);
            table.store.onCall(
                    1, FailingStore.When.BEFORE, request -> request.key().startsWith("_transactions/"), () -> {
                        table.fill(1, "c1", 7000);
                        table.delete(2, 0);
                    });

            table.maintenance().compact(CompactionOptions.defaults().withIndexLossAllowed(true), Progress.NONE);
            table.expire(ONLY_THE_NEWEST);

            assertThat(table.latest().fragments()).hasSize(stableRowIds ? 3 : 1);
            assertThat(stock.rows()).hasSize(48).isEqualTo(table.rows());
            assertThat(stock.query("c1 IN (1003, 1004, 1011, 7002, 1020, 1021, 1045)", "id"))
                    .containsExactlyInAnyOrder(List.of(3L), List.of(12L), List.of(21L), List.of(45L));
            assertThat(stock.append(Tables.longs(90, 91, 3)).compact().count()).isEqualTo(49);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ZONEMAP", "BLOOM_FILTER"})
    void rowsUnderAnIndexOfAddressesStayWhereTheyAre(IndexType type) {
        try (TestTable table = new TestTable(TestTable.storeAt(directory)).create(FLAT, true, 2)) {
            StockLance stock = StockLance.at(directory).createIndex("c1", type);
            table.append(10);
            table.append(10);

            table.compact();

            assertThat(table.latest().fragments()).extracting(Fragment::id).containsExactly(0L, 1L, 4L);
            assertThat(stock.query("c1 IN (1005, 1025)", "id")).containsExactlyInAnyOrder(List.of(5L), List.of(25L));
        }
    }

    @Test
    void anIndexOfAddressesMadeMeanwhileEndsTheCompaction() {
        try (TestTable table = new TestTable(TestTable.storeAt(directory)).create(FLAT, true, 2)) {
            table.store.onCall(
                    1,
                    FailingStore.When.BEFORE,
                    request -> request.key().startsWith("_transactions/"),
                    () -> StockLance.at(directory).createIndex("c1", IndexType.ZONEMAP));

            assertThat(table.compact().fragmentsRemoved()).isZero();
            assertThat(table.files("data")).hasSize(2);
        }
    }

    @Test
    void aDetachedVersionKeepsItsFiles() {
        try (TestTable table = TestTable.create(directory, FLAT, 2)) {
            List<String> files = table.latest().fragments().stream()
                    .map(fragment -> fragment.rootFiles().get(0).key())
                    .toList();
            Delete secondFragment = Delete.builder()
                    .predicate("id >= 10")
                    .updatedFragments(List.of())
                    .deletedFragmentIds(List.of(1L))
                    .build();
            StockLance.at(directory).run(dataset -> {
                try (Transaction delete = new Transaction.Builder()
                        .readVersion(2)
                        .operation(secondFragment)
                        .build()) {
                    new CommitBuilder(dataset).detached(true).execute(delete).close();
                }
            });
            table.compact();

            assertThat(table.expire(ONLY_THE_NEWEST).versions()).containsExactly(1L, 2L);
            assertThat(table.files("data")).contains(files.get(0)).doesNotContain(files.get(1));
        }
    }

    @Test
    void aBranchIsNotExpiredAsIfItWereATable() {
        try (TestTable table = TestTable.create(directory, FLAT, 1)) {
            StockLance.at(directory).run(dataset -> {
                dataset.createBranch("trial", Ref.ofMain(1)).close();
                dataset.tags().create("kept", Ref.ofBranch("trial", 1));
            });
            try (TableHandle branch = Tables.handle(directory.resolve("tree/trial"))) {
                Tables.append(branch, TestTable.COLUMNS, Tables.longs(10, 11, 3));

                assertThatThrownBy(() -> branch.maintenance().expire(ONLY_THE_NEWEST, false, Progress.NONE))
                        .hasMessageContaining("is the branch 'trial'");
                assertThat(Tables.rows(branch.checkout(1))).isEqualTo(table.rows());
            }
        }
    }

    @Test
    void expiryInAShallowCloneLeavesItsSourceAlone(@TempDir Path elsewhere) {
        try (TestTable source = TestTable.create(directory, FLAT, 2);
                TableHandle clone = Tables.handle(elsewhere.resolve("clone"))) {
            StockLance.at(directory)
                    .createIndex("c1")
                    .delete("id = 4")
                    .run(dataset ->
                            dataset.shallowClone(clone.uri(), Ref.ofMain(4)).close());
            List<String> before = source.files("");

            clone.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
            clone.maintenance().expire(ONLY_THE_NEWEST, false, Progress.NONE);

            assertThat(clone.snapshots().list()).hasSize(1);
            assertThat(StockLance.at(elsewhere.resolve("clone")).rows()).isEqualTo(source.rows());
            assertThat(source.files("")).isEqualTo(before);
        }
    }

    @Test
    void aDroppedIndexGoesWithItsLastVersion() {
        try (TestTable table = TestTable.create(directory, FLAT, 1)) {
            StockLance.at(directory).createIndex("c1");
            table.expire(ONLY_THE_NEWEST);
            assertThat(table.files("_indices")).isNotEmpty();

            table.writer.dropColumns(List.of("c1"));
            table.expire(1);
            assertThat(directory.resolve("_indices")).isEmptyDirectory();
        }
    }

    @Test
    void tagsAreShared() {
        try (TestTable table = TestTable.create(directory, FLAT, 3)) {
            StockLance stock = StockLance.at(directory).tag("theirs", 1);
            table.maintenance().createTag("ours", 2);

            assertThat(table.maintenance().tags()).containsExactly(new Tag("ours", 2), new Tag("theirs", 1));
            assertThat(stock.<Long>call(dataset -> dataset.tags().getVersion("ours")))
                    .isEqualTo(2);
        }
    }

    @Test
    void aBranchOutlivesExpiryEvenWithoutItsParentVersion() {
        try (TestTable table = TestTable.create(directory, FLAT, 2)) {
            StockLance.at(directory)
                    .run(dataset ->
                            dataset.createBranch("team/trial", Ref.ofMain(2)).close());
            table.compact();

            assertThat(table.expire(ONLY_THE_NEWEST).holds())
                    .singleElement()
                    .asString()
                    .contains("branch", "version 2");
            table.store.delete(table.writer.context().log().expected(2).key());
            table.expire(ONLY_THE_NEWEST);

            assertThat(StockLance.at(directory.resolve("tree/team/trial")).rows())
                    .isEqualTo(Tables.longs(0, 20, 3));
        }
    }

    @TestFactory
    Stream<DynamicTest> everyTableOfTheCorpusKeepsItsRows() {
        return Corpus.cases().stream()
                .filter(each -> !each.mustBeRefused()
                        && !each.name().matches(".*(many-rows|huge-values|wrong_data_version_no_fix).*"))
                .map(each -> DynamicTest.dynamicTest(each.name(), () -> compactAndExpire(each.copyTo(directory))));
    }

    private static void compactAndExpire(Path path) {
        try (TableHandle table = Tables.handle(path)) {
            Maintenance maintenance = table.maintenance();
            assertThat(maintenance.verify(true, Progress.NONE).problems()).isEmpty();
            maintenance.tags().forEach(tag -> maintenance.deleteTag(tag.name()));
            Tables.commit(
                    table,
                    draft -> draft.base().fragments().stream()
                            .limit(1)
                            .forEach(first ->
                                    draft.delete(first.id(), RoaringBitmap.bitmapOf((int) first.physicalRows() / 2))));
            List<List<Object>> before = rowsWithBlobs(table);
            List<List<Object>> stockBefore = stockRows(path);

            maintenance.compact(CompactionOptions.defaults().withIndexLossAllowed(true), Progress.NONE);
            maintenance.expire(ONLY_THE_NEWEST, false, Progress.NONE);

            assertThat(table.snapshots().list()).hasSize(1);
            assertThat(table.context().latest().fragments())
                    .extracting(Fragment::deletion)
                    .allMatch(file -> file == null);
            assertThat(table.context().store().listDirectories("data")).isEmpty();
            assertThat(maintenance.verify(true, Progress.NONE).problems()).isEmpty();
            ArrowAssert.assertSameRows(rowsWithBlobs(table), before);
            ArrowAssert.assertSameRows(stockRows(path), stockBefore);
        }
    }

    private static List<List<Object>> rowsWithBlobs(TableHandle table) {
        List<List<Object>> rows = new ArrayList<>();
        try (RowBatches scan =
                table.latest().scanWithBlobs(table.context().latest().schema().names())) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                rows.addAll(ArrowAssert.rows(batch));
            }
        }
        return rows;
    }

    /** Only for the histories: the Lance of these tests is older than some types in the corpus. */
    private static List<List<Object>> stockRows(Path path) {
        if (!path.getFileName().toString().startsWith("history-")) {
            return List.of();
        }
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows = StockLance.at(path).read(allocator)) {
            return ArrowAssert.rows(rows);
        }
    }
}
