package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.maintenance.TestTable.FLAT;
import static io.flinklance.internal.table.maintenance.TestTable.GROUPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Transaction;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Storage;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

class CompactionTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {FLAT, GROUPED})
    void mergesInOrderDropsDeletedRowsAndKeepsTheLayout(String layout) {
        try (TestTable table = TestTable.create(directory, layout, 7)) {
            table.delete(1, 0, 5, 9);
            List<List<Object>> rows = table.rows();
            List<Long> progress = new ArrayList<>();
            CompactionOptions options = CompactionOptions.defaults().withTargetRows(40);

            CompactionResult result = table.maintenance().compact(options, (stage, done, total) -> progress.add(done));

            assertThat(result).isEqualTo(new CompactionResult(9, 7, 2, 67, 3));
            assertThat(table.rows()).isEqualTo(rows);
            assertThat(table.latest().fragments())
                    .extracting(Fragment::physicalRows)
                    .containsExactly(37L, 30L);
            assertThat(table.latest().groups() == null).isEqualTo(layout.equals(FLAT));
            assertThat(progress).isSorted().endsWith(67L);
            Transaction transaction =
                    table.writer.context().history().transaction(table.latest()).orElseThrow();
            assertThat(transaction.rewriteGroups().get(1).before())
                    .extracting(Fragment::id)
                    .containsExactly(4L, 5L, 6L);
            assertThat(table.maintenance().compact(options, Progress.NONE))
                    .isEqualTo(new CompactionResult(9, 0, 0, 0, 0));
        }
    }

    @Test
    void aColumnWithNoValuesStaysWithoutAFile() {
        try (TestTable table = TestTable.create(directory, GROUPED, 2)) {
            table.writer.addColumns(Schemas.parse("unset int64").toArrow());
            table.compact();
            assertThat(table.latest()
                            .fragments()
                            .first()
                            .rootFiles()
                            .get(0)
                            .layout()
                            .size())
                    .isEqualTo(3);

            table.append(10);
            table.writer.dropColumns(List.of("id", "c1", "c2"));
            table.compact();
            assertThat(table.latest().fragments()).hasSize(1);
            assertThat(table.rows())
                    .hasSize(30)
                    .containsOnly(
                            Tables.rows(table.writer.checkout(2 + 1), "unset").get(0));
        }
    }

    @Test
    void aConcurrentDeletionAndFillCostOnlyTheFilledColumn() {
        try (TestTable table = TestTable.create(directory, FLAT, 3)) {
            table.delete(1, 2);
            beforeTheCommit(table, () -> {
                table.delete(1, 7);
                table.fill(2, "c1", 500);
            });

            long version = table.compact().version();

            assertThat(table.rows()).isEqualTo(table.rows(version - 1));
            Fragment merged = table.latest().fragments().first();
            assertThat(merged.deletedRows()).isEqualTo(1);
            assertThat(merged.rootFiles())
                    .extracting(file -> file.layout().size())
                    .containsExactly(2, 1);
        }
    }

    @Test
    void theSlowerOfTwoCompactionsCommitsNothingAndLeavesNoFile() {
        try (TestTable table = TestTable.create(directory, FLAT, 3)) {
            beforeTheCommit(
                    table, () -> table.writer.maintenance().compact(CompactionOptions.defaults(), Progress.NONE));

            assertThat(table.compact()).isEqualTo(new CompactionResult(4, 0, 0, 0, 0));
            assertThat(table.rows()).isEqualTo(table.rows(3));
            assertThat(table.files("data")).hasSize(4);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {FLAT, GROUPED})
    void whateverHappensMeanwhileItsVersionChangesNoRow(String layout) {
        long firstSeed = Long.getLong("seed", 1);
        int rewrites = 0;
        for (long seed = firstSeed; seed < firstSeed + Integer.getInteger("histories", 30); seed++) {
            Random random = new Random(seed);
            try (TestTable table =
                    new TestTable(FailingStore.over(directory.resolve("t" + seed))).create(layout, true, 4)) {
                changeAtRandom(table, random);
                beforeTheCommit(table, () -> changeAtRandom(table, random));

                CompactionResult result = table.compact();

                if (result.fragmentsRemoved() > 0) {
                    rewrites++;
                    long version = result.version();
                    assertThat(withLineage(table, version))
                            .as("seed %d", seed)
                            .containsExactlyInAnyOrderElementsOf(withLineage(table, version - 1));
                    table.assertSound();
                }
            }
        }
        assertThat(rewrites).isGreaterThan(15);
    }

    @Test
    void aWriterThatDeletesAndFillsWithoutPauseDoesNotStarveIt() {
        try (TestTable table = TestTable.create(directory, GROUPED, 1)) {
            table.append(2000);
            AtomicBoolean done = new AtomicBoolean();
            // Each file that the compaction writes takes as long as two commits of the rival, if the rival may commit.
            // Only the names of the compaction's files have a dash.
            for (int file = 1; file < 20; file++) {
                table.store.onCall(
                        file,
                        When.BEFORE,
                        request ->
                                request.is(Kind.PUT, "data/") && request.key().contains("-"),
                        () -> awaitTwoVersions(table));
            }
            CompletableFuture<Void> rival = CompletableFuture.runAsync(() -> {
                for (int round = 0; !done.get(); round++) {
                    int offset = round;
                    Tables.commit(table.writer, draft -> deleteAndFill(draft, offset));
                }
            });

            CompactionResult result = table.compact();
            done.set(true);
            rival.join();

            assertThat(result.fragmentsRemoved()).isEqualTo(2);
            assertThat(table.store.requests(Kind.PUT_IF_ABSENT, "_commit_turn")).isPositive();
            assertThat(table.rows(result.version())).isEqualTo(table.rows(result.version() - 1));
        }
    }

    @Test
    void aFailureAtAnyRequestLosesNothing() {
        for (When when : When.values()) {
            for (int call = 1, faults = 1; faults > 0; call++) {
                try (TestTable table = TestTable.create(directory.resolve(when.name() + call), FLAT, 2)) {
                    table.store.failCall(call, when);
                    try {
                        table.compact();
                    } catch (StorageException injected) {
                        assertThat(table.store.faults()).isPositive();
                    }
                    faults = table.store.faults();
                    table.store.heal();
                    assertThat(table.rows()).isEqualTo(Tables.longs(0, 20, 3));
                }
            }
        }
    }

    @Test
    void onS3ItOpensFilesAheadAndFreesThemAfterAFailure() {
        try (TestTable table = new TestTable(Storage.S3.newStore(directory)).create(FLAT, false, 4)) {
            table.store.failCall(2, When.BEFORE, request -> request.is(Kind.GET, "data/"));
            assertThatThrownBy(table::compact)
                    .isExactlyInstanceOf(StorageException.class)
                    .hasNoSuppressedExceptions();

            try (FailingStore.Hold first = table.store.hold(When.BEFORE, request -> request.is(Kind.GET, "data/"))) {
                table.store.onCall(4, When.BEFORE, request -> request.is(Kind.GET, "data/"), first::release);
                assertThat(table.compact().fragmentsRemoved()).isEqualTo(4);
            }
            assertThat(table.rows()).isEqualTo(Tables.longs(0, 40, 3));
        }
    }

    private static void beforeTheCommit(TestTable table, Runnable rival) {
        table.store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT_IF_ABSENT, "_versions/"), rival);
    }

    private static void awaitTwoVersions(TestTable table) {
        long target = table.latest().version() + 2;
        while (table.latest().version() < target
                && table.store.head("_commit_turn").isEmpty()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    private static void deleteAndFill(Draft draft, int offset) {
        List<Fragment> fragments = draft.base().fragments().stream().toList();
        long last = fragments.get(fragments.size() - 1).id();
        draft.delete(last, RoaringBitmap.bitmapOf(offset % 1000));
        TestTable.fill(draft, last, "c1", offset);
    }

    private static List<List<Object>> withLineage(TestTable table, long version) {
        List<List<Object>> rows = table.rows(version);
        List<List<Long>> lineage = table.lineage(version);
        List<List<Object>> joined = new ArrayList<>();
        for (int i = 0; i < rows.size(); i++) {
            joined.add(List.of(rows.get(i), lineage.get(i)));
        }
        return joined;
    }

    private static void changeAtRandom(TestTable table, Random random) {
        for (int step = 0; step < 5 && !table.latest().fragments().isEmpty(); step++) {
            List<Fragment> fragments = table.latest().fragments().stream().toList();
            List<String> columns = table.latest().schema().names();
            long fragment = fragments.get(random.nextInt(fragments.size())).id();
            String column = columns.get(random.nextInt(columns.size()));
            String newName = "x" + table.latest().version();
            switch (random.nextInt(12)) {
                case 0, 1 -> table.delete(fragment, random.nextInt(10), random.nextInt(10));
                case 2, 3 -> table.fill(fragment, column, random.nextInt());
                case 4 -> Tables.commit(table.writer, draft -> draft.removeFragment(fragment));
                case 5 -> table.append(10);
                case 6 ->
                    table.writer.addColumns(Schemas.parse(newName + " int64").toArrow());
                case 7 -> table.writer.dropColumns(columns.size() > 1 ? List.of(column) : List.of());
                case 8 -> table.writer.renameColumn(column, newName);
                case 9 ->
                    table.writer.restore(4 + random.nextInt((int) table.latest().version() - 3));
                case 10 -> table.writer.ungroup();
                default ->
                    Tables.commit(table.writer, draft -> {
                        if (draft.base().groups() != null) {
                            draft.fold();
                        }
                    });
            }
        }
    }
}
