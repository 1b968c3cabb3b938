package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.mutate.MutatedTable.byId;
import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.maintenance.compact.InJobCompactor;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.IndexEntry;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.mutate.MutatedTable.Addresses;
import io.flinklance.internal.table.mutate.OverlayTestBase;
import io.flinklance.internal.table.mutate.fill.FillPart;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.internal.table.mutate.fill.OverlayPause;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compaction, views, ungrouping and overwrites of a table whose column {@code c1} has overlays. */
class OverlayMaintenanceTest extends OverlayTestBase {
    /** With this target no fragment of the tests is small enough to be merged. */
    private static final CompactionOptions NO_MERGES =
            CompactionOptions.defaults().withTargetRows(1000);

    @TempDir
    Path view;

    @Test
    void aRewriteTakesInOverlays() {
        create(GROUPS, 3, 1000);
        set(1L, 1500L);
        delete(2L);

        CompactionResult result = compact(CompactionOptions.defaults());

        assertThat(List.of(result.fragmentsRemoved(), result.fragmentsFolded())).containsExactly(3L, 0L);
        assertThat(table.levels("c1", 3)).containsExactly(0);
        assertThat(changesFrom(result.version())).isEmpty();
        assertModel();
    }

    @Test
    void cellsThatComeDuringARewriteAreCarriedOverWithoutTheirColumn() {
        create(GROUPS, 3, 1000);
        set(1L, 1500L);
        delete(2L, 1001L);
        AtomicLong lastFill = new AtomicLong();
        duringNextCommit(() -> {
            set(1L, 3L, 2500L);
            delete(3L);
            duringNextCommit(() -> {
                set(1002L);
                table.fill(table.filler(false), table.byKey("v string", List.of(2999L), id -> "last"));
                lastFill.set(table.manifest().version());
            });
        });

        compact(CompactionOptions.defaults());

        Manifest rewritten = table.other.context().manifest(lastFill.get() + 1);
        assertThat(table.other.context().resolver(rewritten, rewritten.schema()).filesOf(rewritten.fragment(3)))
                .extracting(file -> file.coveredRows(2998).getCardinality())
                .containsExactly(2998, 5);
        assertThat(changesFrom(rewritten.version())).isEmpty();
        assertThat(table.values("v")).containsEntry(2999L, "last").containsEntry(1002L, null);
        assertModel();
        assertLanceAgrees();
    }

    @ParameterizedTest
    @ValueSource(strings = {"dense fill", "many cells", "restore", "fold", "ungroup", "emptied fragment", "drop"})
    void aRewriteThatCarriesCellsFollowsWhateverComesNext(String change) {
        create(GROUPS, 3, 1000);
        table.fill(table.filler(false), table.byKey("v int64", List.of(5L), id -> id));
        set(1L);
        long version = table.manifest().version();
        Map<Long, Object> then = new HashMap<>(model);
        duringNextCommit(() -> {
            set(2L, 1500L);
            duringNextCommit(() -> {
                switch (change) {
                    case "dense fill" -> set(ids(2000, 3000));
                    case "many cells" -> {
                        set(scattered(new Random(1), 60, 3000));
                        table.fill(
                                table.filler(false),
                                table.byKey("v int64", scattered(new Random(2), 60, 3000), id -> id));
                    }
                    case "restore" -> {
                        table.other.restore(version);
                        model.putAll(then);
                    }
                    case "fold" -> table.other.maintenance().compact(NO_MERGES, Progress.NONE);
                    case "ungroup" -> table.other.ungroup();
                    case "emptied fragment" -> delete(ids(1000, 2000).toArray(Long[]::new));
                    default -> {
                        table.other.dropColumns(List.of("c1"));
                        table.other.addColumns(Schemas.parse(C1).toArrow());
                        model.replaceAll((id, value) -> null);
                    }
                }
            });
        });

        compact(CompactionOptions.defaults());

        assertThat(table.manifest().fragments()).hasSize(1);
        assertThat(table.values("v")).containsEntry(5L, 5L);
        assertModel();
        assertLanceAgrees();
    }

    @Test
    void aFillThatNeverRestsLosesNoCellToCompactionAViewOrUngroup() throws Exception {
        create(GROUPS, 4, 1500);
        AtomicBoolean done = new AtomicBoolean();
        Semaphore commits = new Semaphore(0);
        CompletableFuture<Void> filling = CompletableFuture.runAsync(() -> {
            Filler filler = table.filler(false);
            Random random = new Random(1);
            for (long round = 0; !done.get(); round++) {
                Long value = -round;
                List<Long> cells = scattered(random, 3, 6000);
                table.fill(filler, table.byKey(C1, cells, id -> value));
                cells.forEach(id -> model.put(id, value));
                commits.release();
            }
            table.publishAll(filler);
        });
        List<Runnable> steps = List.of(
                () -> table.other.maintenance().compact(NO_MERGES, Progress.NONE),
                this::publish,
                () -> table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE),
                this::publish,
                table.other::ungroup);

        try {
            for (Runnable step : steps) {
                commits.drainPermits();
                while (!commits.tryAcquire(6, 1, TimeUnit.SECONDS)) {
                    filling.getNow(null);
                }
                step.run();
            }
        } finally {
            done.set(true);
            filling.get();
        }

        assertThat(table.manifest().fragments()).hasSize(1);
        assertThat(byId(table.stock.rows("id", "c1"))).isEqualTo(model);
        StockLance shown = StockLance.at(view);
        ArrowAssert.assertSameRows(shown.exactRows(), Tables.rows(table.other.checkout(shown.version())));
    }

    @Test
    void aFragmentThatStaysGetsAWholeFileForJustThoseColumnsAndNoRowChanges() {
        create(GROUPS, 3, 1000);
        set(1L, 2500L);
        set(1L, 2L);
        delete(2L);
        table.fill(table.filler(false), table.byKey("v string", List.of(7L), id -> "seven"));
        List<DataFile> ids = table.files("id", 0);
        long version = table.manifest().version();

        CompactionResult result = compact(NO_MERGES);

        assertThat(result).isEqualTo(new CompactionResult(version + 1, 0, 0, 0, 0, List.of(), 2));
        assertThat(List.of(table.levels("c1", 0), table.levels("v", 0), table.levels("c1", 2)))
                .containsOnly(List.of(0));
        assertThat(table.files("id", 0)).isEqualTo(ids);
        assertThat(changesFrom(version + 1)).isEmpty();
        assertThat(compact(NO_MERGES)).isEqualTo(new CompactionResult(version + 1, 0, 0, 0, 0));
        table.other.maintenance().expire(Retention.of(1, null), false, Progress.NONE);
        assertThat(table.store.listNames("data")).hasSize(6);
        assertThat(table.values("v")).containsEntry(7L, "seven").containsEntry(8L, null);
        assertModel();
    }

    @Test
    void anIndexThatKeepsAFragmentFromARewriteDoesNotKeepItsOverlays() {
        table.stock
                .withMaxRowsPerFile(500)
                .create(COLUMNS, Tables.longs(0, 1000, 2))
                .createIndex("id");
        table.other.group("auto");
        model.putAll(table.values("c1"));
        set(1L);
        List<IndexEntry> indices = table.manifest().indices();

        CompactionResult result = compact(CompactionOptions.defaults());

        assertThat(List.of(result.fragmentsRemoved(), result.fragmentsFolded())).containsExactly(0L, 1L);
        assertThat(table.manifest().indices()).isEqualTo(indices);
        assertModel();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 4})
    void overlaysThatComeDuringAFoldStayOnTopOfIt(int before) {
        create(GROUPS, 1, 1000);
        ids(0, before).forEach(id -> set(id, 50L));
        duringNextCommit(() -> {
            set(0L, 60L);
            set(50L);
        });

        assertThat(compact(NO_MERGES).fragmentsFolded()).isOne();

        assertModel();
        assertThat(table.files("c1", 0)).hasSizeBetween(2, 3);
        for (long id = 0; id < 8; id++) {
            set(id, 60L);
            assertModel();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"dense fill", "restore", "rewrite", "drop"})
    void aFoldGivesWayToWhatMakesItsFileWrongAndRemovesIt(String change) {
        create(GROUPS, 1, 1000);
        set(1L);
        Map<Long, Object> first = new HashMap<>(model);
        set(2L);
        Set<String> before = Set.copyOf(table.store.listNames("data"));
        List<String> written = new ArrayList<>();
        duringNextCommit(() -> {
            table.store.listNames("data").stream()
                    .filter(name -> !before.contains(name))
                    .forEach(written::add);
            switch (change) {
                case "dense fill" -> set(ids(0, 500));
                case "restore" -> {
                    table.other.restore(2);
                    model.putAll(first);
                }
                case "rewrite" -> {
                    delete(9L);
                    table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
                }
                default -> {
                    table.other.dropColumns(List.of("c1"));
                    table.other.addColumns(Schemas.parse(C1).toArrow());
                    model.replaceAll((id, value) -> null);
                }
            }
        });

        assertThat(compact(NO_MERGES).fragmentsFolded()).isZero();

        assertModel();
        assertThat(written).hasSize(1);
        assertThat(table.store.listNames("data")).doesNotContainAnyElementsOf(written);
    }

    @Test
    void aJobFoldsOnlyOverlaysThatWeighAsMuchAsTheirColumn() {
        create(GROUPS, 1, 4000);
        Addresses read = table.addresses();
        Filler filler = table.filler(false);
        Random random = new Random(1);
        table.fill(filler, table.byAddress("light int64", read, ids(0, 4000), id -> 0L));
        table.fill(filler, table.byAddress("heavy int64", read, ids(0, 4000), id -> random.nextLong()));
        InJobCompactor compactor =
                new InJobCompactor(table.other.context(), FileWriteOptions::defaults, table.allocator);
        long folded = 0;

        for (long cell = 0; cell < 20; cell++) {
            table.fill(
                    filler,
                    table.byAddress("light int64", read, List.of(cell), id -> id),
                    table.byAddress("heavy int64", read, List.of(cell), id -> id));
            folded += compactor.run().fragmentsFolded();
        }

        assertThat(folded).isOne();
        assertThat(coveredRows("light")).isEqualTo(3);
        assertThat(coveredRows("heavy")).isEqualTo(20);
        assertThat(table.values("light")).isEqualTo(expected(ids(0, 4000), id -> id < 20 ? id : 0L));
    }

    @Test
    void aViewHasWholeFilesOfItsOwnAndWritesOnlyThoseThatChanged() {
        create(GROUPS, 2, 1000);
        set(1L, 1001L);
        table.fill(table.filler(false), table.byKey("v string", List.of(7L), id -> "seven"));
        delete(2L);
        long version = table.manifest().version();

        assertThat(publish()).isEqualTo(version);
        assertThat(table.manifest().version()).isEqualTo(version);
        assertViewIsCurrent();
        Set<String> everWritten = new HashSet<>(viewFiles());

        for (long id = 10; id < 14; id++) {
            Map<Long, Object> previous = new HashMap<>(model);
            set(id);
            publish();
            table.other.maintenance().expire(Retention.of(1, null), false, Progress.NONE);

            assertViewIsCurrent();
            assertThat(byId(StockLance.at(view).atVersion(version++).rows("id", "c1")))
                    .isEqualTo(previous);
            assertThat(viewFiles()).hasSize(4);
            everWritten.addAll(viewFiles());
        }
        assertThat(everWritten).hasSize(7);
        table.other.maintenance().unpublish(view.toString());
        assertThat(viewFiles()).isEmpty();
    }

    @Test
    void aViewDropsItsFilesOnceTheTableHasFoldedAndThoseOfFailedRefreshes() {
        create(GROUPS, 1, 1000);
        set(1L);
        try (FailingStore failing = FailingStore.over(view)) {
            failing.failAlways(FailingStore.When.BEFORE, request -> request.kind() == Request.Kind.PUT_IF_ABSENT);
            assertThatThrownBy(() -> table.other.maintenance().publish(failing.uri()))
                    .isInstanceOf(StorageException.class);
            assertThat(viewFiles()).isEmpty();
            failing.failAlways(FailingStore.When.BEFORE, request -> request.kind() == Request.Kind.DELETE);
            assertThatThrownBy(() -> table.other.maintenance().publish(failing.uri()))
                    .isInstanceOf(StorageException.class);
            assertThat(viewFiles()).hasSize(1);
        }
        publish();
        assertThat(viewFiles()).hasSize(1);

        compact(NO_MERGES);
        publish();
        delete(5L);
        publish();

        assertThat(viewFiles()).isEmpty();
        assertViewIsCurrent();
    }

    @Test
    void aRefreshThatIsOvertakenLeavesNoVersionWithoutItsFiles() {
        create(GROUPS, 1, 1000);
        set(1L);
        try (FailingStore slow = FailingStore.over(view)) {
            slow.onCall(1, FailingStore.When.BEFORE, request -> request.kind() == Request.Kind.PUT_IF_ABSENT, () -> {
                set(2L);
                publish();
            });

            assertThat(table.other.maintenance().publish(slow.uri())).isEqualTo(3);

            assertThat(slow.listNames("_versions")).hasSize(1);
        }
        assertViewIsCurrent();
    }

    @Test
    void ungroupEndsThoughAFillGetsInBeforeEachOfItsCommits() {
        create(GROUPS, 2, 5000);
        Filler filler = table.filler(false);
        set(0L, 5000L);
        Map<Long, Object> visible = new HashMap<>(model);
        AtomicLong fills = new AtomicLong();
        try (FailingStore store = FailingStore.over(table.lancePath())) {
            // Each file that a fold writes gives a fill of both fragments the time to commit.
            for (int file = 1; file < 30; file++) {
                store.onCall(file, FailingStore.When.AFTER, request -> request.is(Request.Kind.PUT, "data/"), () -> {
                    long id = fills.incrementAndGet();
                    if (table.fill(filler, newValues(List.of(id, 5000 + id))).staged() == 0) {
                        visible.putAll(model);
                    }
                });
            }
            Tables.handle(store).ungroup();
        }

        assertThat(fills.get()).isBetween(3L, 4L);
        assertThat(table.manifest().config().keySet()).noneMatch(key -> key.contains("overlays"));
        assertThat(byId(table.stock.rows("id", "c1"))).isEqualTo(visible);
        table.publishAll(filler);
        assertThat(byId(table.stock.rows("id", "c1"))).isEqualTo(model);
    }

    @Test
    void aFillThatLosesItsRaceToUngroupWritesAWholeFile() {
        create(GROUPS, 1, 1000);
        set(1L);
        duringNextCommit(table.other::ungroup);

        set(2L);

        assertThat(byId(table.stock.rows("id", "c1"))).isEqualTo(model);
        assertThat(changesFrom(3)).extracting(row -> row.get(0)).containsExactly(2L, 2L);
    }

    @Test
    void anUngroupThatFailsEndsItsPause() {
        create(GROUPS, 1, 1000);
        set(1L);
        FillPart later = newValues(List.of(2L));
        table.store.onCall(1, FailingStore.When.AFTER, request -> request.is(Request.Kind.PUT, "data/"), () -> {
            table.fill(table.filler(false), later);
            table.store.failAlways(FailingStore.When.BEFORE, request -> request.is(Request.Kind.PUT, "data/"));
        });

        assertThatThrownBy(table.watched()::ungroup).isInstanceOf(StorageException.class);

        table.store.heal();
        set(3L);
        assertThat(table.levels("c1", 0)).containsExactly(0, 2, 3);
        assertModel();
    }

    @Test
    void thePauseOfAKilledUngroupLapses() {
        create(GROUPS, 1, 1000);
        table.commit(OverlayPause::renew);
        set(1L);
        assertThat(table.levels("c1", 0)).containsExactly(0);

        table.now = table.now.plus(Duration.ofHours(1));
        set(2L);

        assertThat(table.levels("c1", 0)).containsExactly(0, 1);
    }

    @Test
    void anOverwriteGoesOnAfterAFoldAndKeepsTheOverlaysOfLaterRows() {
        create(GROUPS, 1, 1000);
        set(1L);
        try (RowBatches read = table.other.latest().scan()) {
            assertThat(compact(NO_MERGES).fragmentsFolded()).isOne();
            append(1000, 2000);
            model.putAll(expected(ids(1000, 2000), id -> id + 1000));
            set(1500L);
            table.other.overwrite(read);
        }

        assertThat(table.levels("c1", 1)).containsExactly(0, 1);
        assertModel();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anOverwriteDoesNotUndoACellThatItHasNotRead(boolean folded) {
        create(GROUPS, 1, 1000);
        set(1L);
        try (RowBatches read = table.other.latest().scan()) {
            set(2L);
            if (folded) {
                compact(NO_MERGES);
            }
            assertThatThrownBy(() -> table.other.overwrite(read)).hasMessageContaining("filled or updated");
        }
        assertModel();
    }

    private CompactionResult compact(CompactionOptions options) {
        return table.watched().maintenance().compact(options, Progress.NONE);
    }

    private long coveredRows(String column) {
        Fragment fragment = table.manifest().fragment(0);
        return table.files(column, 0).stream()
                .skip(1)
                .mapToLong(
                        overlay -> overlay.coveredRows(fragment.physicalRows()).getLongCardinality())
                .sum();
    }

    private long publish() {
        return table.other.maintenance().publish(view.toString());
    }

    private List<String> viewFiles() {
        try (ObjectStore store = ObjectStores.open(view.toString(), Tables.NO_FSYNC)) {
            return store.listNames("data");
        }
    }

    private void assertViewIsCurrent() {
        assertModel();
        ArrowAssert.assertSameRows(StockLance.at(view).exactRows(), Tables.rows(table.other.latest()));
    }
}
