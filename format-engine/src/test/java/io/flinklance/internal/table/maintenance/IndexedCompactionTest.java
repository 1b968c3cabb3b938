package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import com.google.protobuf.Any;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.mutate.MutationTestBase;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Indices;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.LanceDb.IndexType;
import io.flinklance.testing.Tables;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;

/** A compaction takes nothing from an index unless it is told to, and never makes one answer wrongly. */
class IndexedCompactionTest extends MutationTestBase {
    private static final String VECTORS = "id int64, n int64, v fixed_size_list:float:2";
    private static final float[] ORIGIN = {0, 0};
    private static final CompactionOptions ANYWAY = CompactionOptions.defaults().withIndexLossAllowed(true);

    private long nextId;

    @ParameterizedTest
    @EnumSource
    void indexedRowsAreLeftAloneUnlessTheLossIsAllowed(LanceDb lance) {
        create(false, 3);
        LanceDb.Table judged =
                lance.at(table.lancePath()).createIndex("n", IndexType.BTREE).createIndex("v", IndexType.IVF_FLAT);
        append(2);

        CompactionResult careful = compact(CompactionOptions.defaults());

        assertThat(judged.indexedRows()).containsExactly(entry("n_idx", 60L), entry("v_idx", 60L));
        assertThat(fragmentIds()).containsExactly(0L, 1L, 2L, 5L);
        assertThat(careful.leftAlone()).hasSize(2).allMatch(note -> note.contains("3 fragments"));
        assertThat(compact(ANYWAY).leftAlone()).isEmpty();
        assertThat(fragmentIds()).hasSize(1);
        assertThat(judged.query("n IN (5, 95)")).hasSize(2);
    }

    @Test
    void nothingIsSaidOfIndexedFragmentsThatNeedNoCompaction() {
        create(false, 1);
        table.stock.createIndex("n");

        assertThat(compact(CompactionOptions.defaults())).isEqualTo(new CompactionResult(2, 0, 0, 0, 0));
    }

    @ParameterizedTest
    @EnumSource
    void deletedRowsUnderAVectorIndexCostNoHits(LanceDb lance) {
        create(true, 4);
        LanceDb.Table judged = lance.at(table.lancePath()).createIndex("v", IndexType.IVF_FLAT);
        table.delete(List.of(1L, 4L, 7L));
        List<Long> nearest = List.of(0L, 2L, 3L, 5L, 6L, 8L, 9L, 10L, 11L, 12L);

        CompactionResult careful = compact(CompactionOptions.defaults());

        assertNearest(judged, nearest);
        assertThat(fragmentIds()).containsExactly(0L, 4L);
        assertThat(careful.leftAlone()).singleElement().asString().contains("'v_idx'", "1 fragment ", "deleted");
        assertThat(judged.indexedRows()).containsEntry("v_idx", 77L);

        compact(ANYWAY);

        assertThat(fragmentIds()).hasSize(1);
        assertNearest(judged, nearest);
        append(1);
        judged.optimize();
        assertNearest(judged, nearest);
    }

    @ParameterizedTest
    @EnumSource
    void deletedRowsUnderAFullTextIndexCostNoHits(LanceDb lance) {
        TableOptions stable = TableOptions.defaults().withStableRowIds();
        List<List<Object>> rows = ids(0, 40).stream()
                .map(id -> row(id, "lance" + " filler".repeat(id.intValue())))
                .toList();
        Tables.write(table.other, RowWrites.Intent.CREATE, stable, "id int64, text string", rows);
        LanceDb.Table judged = lance.at(table.lancePath()).createIndex("text", IndexType.FULL_TEXT);
        table.delete(ids(0, 5));
        List<List<Object>> before = judged.matches("text", "lance");

        assertThat(compact(CompactionOptions.defaults()).fragmentsRemoved()).isZero();
        assertThat(compact(ANYWAY).fragmentsRemoved()).isOne();

        assertThat(judged.matches("text", "lance")).isNotEmpty().isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource({"LANCE12, BTREE", "LANCE13, BTREE", "LANCE13, BITMAP"})
    void theOldValueOfAnUpsertedRowStaysHidden(LanceDb lance, IndexType type) {
        create(true, 2);
        LanceDb.Table judged = lance.at(table.lancePath()).createIndex("n", type);
        table.upsert(table.upserter(), table.upserts(VECTORS, List.of(row(3L, 500L, List.of(3f, 0f)))));

        compact(CompactionOptions.defaults());

        assertThat(judged.indexedRows()).containsEntry("n_idx", 39L);
        assertThat(judged.query("n IN (3, 4)")).extracting(row -> row.get(0)).containsExactly(4L);
        assertThat(table.stock.query("n IN (3, 4)", "id")).containsExactly(List.of(4L));
        assertThat(judged.query("n = 500")).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"LANCE12, true", "LANCE13, true", "LANCE13, false"})
    void theOldValuesOfAFilledFragmentStayHidden(LanceDb lance, boolean stableRowIds) {
        create(stableRowIds, 2);
        LanceDb.Table judged =
                lance.at(table.lancePath()).createIndex("n", IndexType.BTREE).createIndex("v", IndexType.IVF_FLAT);
        table.fill(
                table.filler(false),
                table.byKey("n int64", ids(0, 20), id -> 500 + id),
                table.byKey("v fixed_size_list:float:2", ids(0, 20), id -> List.of(500f, 0f)));
        table.delete(ids(0, 3));

        assertThat(compact(CompactionOptions.defaults()).fragmentsRemoved()).isOne();

        assertThat(judged.query("n IN (1, 5, 25, 506)"))
                .extracting(row -> row.get(0))
                .containsExactlyInAnyOrder(6L, 25L);
        assertThat(judged.nearest("v", ORIGIN, 10))
                .extracting(row -> (Long) row.get(0))
                .isEqualTo(ids(20, 30));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theSinksCompactionIsAsCareful(boolean stableRowIds) {
        create(stableRowIds, 18);
        LanceDb.Table judged = LanceDb.LANCE13.at(table.lancePath()).createIndex("v", IndexType.IVF_FLAT);
        table.delete(ids(0, 3));

        try (BackgroundMaintenance background = new BackgroundMaintenance(
                table.other.context(),
                new BackgroundMaintenance.Settings(true, null, null, Duration.ZERO),
                FileWriteOptions::defaults,
                table.allocator)) {
            background.finish();
        }

        assertNearest(judged, ids(3, 13));
        assertThat(judged.indexedRows()).containsEntry("v_idx", 357L);
        assertThat(fragmentIds()).contains(0L).hasSize(stableRowIds ? 2 : 18);
    }

    @Test
    void anIndexMadeMeanwhileLosesNothing() {
        create(false, 3);

        CompactionResult result = compactOvertakenBy(() -> table.stock.createIndex("n"));

        assertThat(fragmentIds()).containsExactly(0L, 1L, 2L);
        assertThat(result.leftAlone()).singleElement().asString().contains("3 fragments");
    }

    @Test
    void aVectorIndexMadeMeanwhileKeepsTheFragmentWithDeletedRows() {
        create(true, 3);
        LanceDb.Table judged = LanceDb.LANCE13.at(table.lancePath());
        LanceDb.Table slowBuild = judged.overtakenBy(() -> table.delete(ids(0, 3)));

        compactOvertakenBy(() -> slowBuild.createIndex("v", IndexType.IVF_FLAT));

        assertNearest(judged, ids(3, 13));
        assertThat(table.manifest().fragments())
                .extracting(Fragment::physicalRows)
                .containsExactly(20L, 40L);
    }

    @ParameterizedTest
    @CsvSource({"/lance.table.BTreeIndexDetails, 1", "/lance.table.NovelIndexDetails, 0", "'', 0"})
    void anUnknownIndexKeepsItsFragmentsWhateverIsAllowed(String type, int version) {
        create(true, 2);
        table.stock.createIndex("n");
        Indices.edit(
                table.other.context(),
                all -> all.replaceAll(index -> index.toBuilder()
                        .setDetails(Any.newBuilder().setTypeUrl(type).build().toByteString())
                        .setVersion(version)
                        .build()));
        append(2);

        CompactionResult result = compact(ANYWAY);

        assertThat(fragmentIds()).containsExactly(0L, 1L, 4L);
        assertThat(result.leftAlone()).singleElement().asString().contains("'n_idx'", "not known", type);
    }

    @Test
    void anIndexOfAddressesDoesNotClaimTheRowsThatItLost() {
        create(true, 2);
        LanceDb.Table judged = LanceDb.LANCE13.at(table.lancePath());
        table.stock.createIndex("n", org.lance.index.IndexType.ZONEMAP);

        compact(ANYWAY);

        assertThat(fragmentIds()).containsExactly(2L);
        assertThat(judged.query("n IN (5, 25)")).hasSize(2);
    }

    @Test
    void fragmentsThatAnIndexCoversThroughADeferredRemapAreLeftAlone() {
        create(false, 2);
        table.stock
                .createIndex("n")
                .run(dataset -> dataset.compact(org.lance.compaction.CompactionOptions.builder()
                        .withDeferIndexRemap(true)
                        .build()));
        long remapped = fragmentIds().get(0);
        append(2);

        compact(CompactionOptions.defaults());

        assertThat(table.stock.indexNames()).contains("__lance_frag_reuse");
        assertThat(fragmentIds()).hasSize(2).startsWith(remapped);
    }

    private void assertNearest(LanceDb.Table judged, List<Long> ids) {
        assertThat(judged.nearest("v", ORIGIN, 10))
                .extracting(row -> (Long) row.get(0))
                .isEqualTo(ids);
        Query search = new Query.Builder()
                .setColumn("v")
                .setKey(ORIGIN)
                .setK(10)
                .setUseIndex(true)
                .build();
        assertThat(table.stock.rows(new ScanOptions.Builder().nearest(search)))
                .extracting(row -> (Long) row.get(0))
                .isEqualTo(ids);
    }

    private CompactionResult compactOvertakenBy(Runnable change) {
        FailingStore store = FailingStore.over(table.lancePath());
        store.onCall(1, FailingStore.When.BEFORE, request -> request.key().startsWith("_transactions/"), change);
        try (TableHandle overtaken = Tables.handle(store)) {
            return overtaken.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
        }
    }

    private CompactionResult compact(CompactionOptions options) {
        return table.other.maintenance().compact(options, Progress.NONE);
    }

    private List<Long> fragmentIds() {
        return table.manifest().fragments().stream().map(Fragment::id).toList();
    }

    private void create(boolean stableRowIds, int fragments) {
        TableOptions options = stableRowIds ? TableOptions.defaults().withStableRowIds() : TableOptions.defaults();
        Tables.write(table.other, RowWrites.Intent.CREATE, options, VECTORS, nextRows());
        append(fragments - 1);
    }

    private void append(int fragments) {
        for (int i = 0; i < fragments; i++) {
            Tables.append(table.other, VECTORS, nextRows());
        }
    }

    private List<List<Object>> nextRows() {
        nextId += 20;
        return ids(nextId - 20, nextId).stream()
                .map(id -> row(id, id, List.of(id.floatValue(), 0f)))
                .toList();
    }
}
