package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.TableNotFoundException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.TableChanges;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FrozenSample;
import io.flinklance.testing.RevisionOneWrites;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table that the first release grouped keeps revision 1 until it is upgraded. */
class UpgradeTest {
    private static final String COLUMNS = Tables.longColumns(3);

    @TempDir
    Path directory;

    private Path path;
    private FailingStore store;
    private TableHandle table;

    @BeforeEach
    void unpack() {
        path = FrozenSample.POSITIONS_1.unpackInto(directory);
        store = FailingStore.over(path);
        table = Tables.handle(store, Tables.TINY_PAGES);
    }

    @AfterEach
    void close() {
        try (TableHandle fresh = Tables.handle(path)) {
            assertThat(fresh.maintenance().verify(true, Progress.NONE).problems())
                    .isEmpty();
        } finally {
            table.close();
        }
    }

    @Test
    void noOtherWriteChangesTheRevision() {
        RevisionOneWrites.on(table, path).forEach((name, write) -> {
            write.run();
            assertThat(table.snapshots().list())
                    .as(name)
                    .allMatch(version -> version.manifest().layoutRevision() == 1);
            assertThat(path.resolve("_pages")).as(name).doesNotExist();
        });
    }

    @Test
    void everyWriteGivesTheSameRowsAfterAnUpgrade(@TempDir Path other) {
        table.upgrade();
        Path oldPath = FrozenSample.POSITIONS_1.unpackInto(other);
        try (TableHandle old = Tables.handle(oldPath)) {
            var oldWrites = RevisionOneWrites.on(old, oldPath);
            RevisionOneWrites.on(table, path).forEach((name, write) -> {
                write.run();
                oldWrites.get(name).run();
                if (!name.equals("staged fill")) {
                    assertThat(Tables.rows(table.latest())).as(name).isEqualTo(Tables.rows(old.latest()));
                }
            });
        }
    }

    @Test
    void anUpgradeTouchesNoDataAndChangesNoRow() {
        assertThat(table.upgrade()).isEqualTo(10);
        long folded = table.latest().version();
        assertThat(table.upgrade()).isEqualTo(folded);
        assertThat(path.resolve("_pages")).isNotEmptyDirectory();
        for (Request.Kind kind : Request.Kind.values()) {
            assertThat(store.keys(kind, "data/")).isEmpty();
            assertThat(store.keys(kind, "_deletions/")).isEmpty();
        }

        try (TableHandle fresh = Tables.handle(path);
                TableChanges changes = fresh.changes(10, Long.MAX_VALUE)) {
            assertThat(fresh.latest().version()).isEqualTo(folded);
            assertThat(fresh.latest().layoutRevision()).isEqualTo(2);
            assertThat(fresh.checkout(9).layoutRevision()).isEqualTo(1);
            assertThat(fresh.latest().columnGroups())
                    .isEqualTo(fresh.checkout(9).columnGroups());
            assertThat(Tables.rows(fresh.latest())).isEqualTo(Tables.rows(fresh.checkout(9)));
            assertThat(changes.next()).isNull();
        }
    }

    @Test
    void aFlatOrMissingTableIsRefused() {
        table.ungroup();
        assertThatThrownBy(table::upgrade)
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContaining("Use group");
        assertThat(table.latest().layoutRevision()).isZero();
        assertThat(table.checkout(table.group("auto")).layoutRevision()).isEqualTo(2);

        try (TableHandle missing = Tables.handle(directory.resolve("missing"))) {
            assertThatThrownBy(missing::upgrade).isInstanceOf(TableNotFoundException.class);
        }
    }

    @ParameterizedTest(name = "the upgrade wins: {0}")
    @ValueSource(booleans = {true, false})
    void anUpgradeAndAnAppendRace(boolean upgradeWins) {
        try (TableHandle rival = Tables.handle(path)) {
            Runnable upgrade = (upgradeWins ? rival : table)::upgrade;
            Runnable append = () -> Tables.append(upgradeWins ? table : rival, COLUMNS, Tables.longs(120, 121, 3));
            store.onCall(
                    1,
                    FailingStore.When.BEFORE,
                    request -> request.is(Request.Kind.PUT_IF_ABSENT, "_versions/"),
                    upgradeWins ? upgrade : append);
            (upgradeWins ? append : upgrade).run();
        }
        assertThat(table.checkout(10).layoutRevision()).isEqualTo(upgradeWins ? 2 : 1);
        assertThat(table.latest().layoutRevision()).isEqualTo(2);
        assertThat(Tables.rows(table.latest(), "id"))
                .hasSize((int) table.checkout(9).rowCount() + 1)
                .endsWith(List.of(120L));
    }

    @Test
    void valuesThatWereStagedBeforeAreNotLostAndDoNotBeatLaterOnes() {
        RevisionOneWrites.prepareStaging(table, path);
        try (MutatedTable rows = new MutatedTable(directory)) {
            Filler filler = rows.filler(false);
            rows.fill(filler, rows.byKey("c1 int64", List.of(12_500L, 12_501L), id -> 1L));
            assertThat(rows.values("c1")).containsEntry(12_500L, 13_500L);
            table.upgrade();
            rows.fill(filler, rows.byKey("c1 int64", List.of(12_501L, 12_502L), id -> 2L));
            rows.publishAll(filler);
            assertThat(rows.values("c1"))
                    .containsEntry(12_500L, 1L)
                    .containsEntry(12_501L, 2L)
                    .containsEntry(12_502L, 2L);
        }
    }

    @Test
    void aRestoreBringsBackTheRevisionOfItsVersion() {
        table.upgrade();
        long paged = Tables.append(table, COLUMNS, Tables.longs(120, 121, 3)).version();

        assertThat(table.checkout(table.restore(7)).layoutRevision()).isEqualTo(1);
        assertThat(table.checkout(table.upgrade()).layoutRevision()).isEqualTo(2);
        assertThat(Tables.rows(table.latest())).isEqualTo(Tables.rows(table.checkout(7)));

        table.restore(9);
        assertThat(table.checkout(table.restore(paged)).layoutRevision()).isEqualTo(2);
        assertThat(Tables.rows(table.latest())).isEqualTo(Tables.rows(table.checkout(paged)));
    }
}
