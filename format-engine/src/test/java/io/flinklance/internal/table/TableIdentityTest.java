package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CommitConflictException;
import io.flinklance.CommitOutcomeUnknownException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.LanceTable;
import io.flinklance.table.TableChanges;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Storage;
import io.flinklance.testing.StoreCopy;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The old table has ids from 0, and the one that takes its place has the same columns and ids from 100. */
class TableIdentityTest {
    private static final String COLUMNS = Tables.longColumns(2);

    @TempDir
    Path directory;

    private FailingStore store;
    private TableHandle table;

    Storage storage() {
        return Storage.LOCAL;
    }

    @BeforeEach
    void open() {
        store = storage().newStore(directory.resolve("table"));
        table = new TableHandle(TableContext.open(store.uri(), Map.of()));
    }

    @AfterEach
    void close() {
        if (table != null) {
            table.close();
            store.close();
        }
    }

    private Map<String, String> options() {
        return storage() == Storage.LOCAL ? Tables.NO_FSYNC : storage().options();
    }

    private StockLance stock() {
        return StockLance.at(store.describe(""), storage().options());
    }

    private void drop() {
        try (ObjectStore direct = ObjectStores.open(store.describe(""), options())) {
            ObjectStores.deleteTree(direct, "");
        }
    }

    /** @param maker "stock", or the layout in which we make it */
    private void create(String maker, long firstId, int versions) {
        try (TableHandle other = new TableHandle(TableContext.open(store.describe(""), options()))) {
            if (maker.equals("stock")) {
                stock().create(COLUMNS, Tables.longs(firstId, firstId + 1, 2));
            } else {
                Tables.create(other, maker, COLUMNS, Tables.longs(firstId, firstId + 1, 2));
            }
            for (long id = firstId + 1; id < firstId + versions; id++) {
                Tables.append(other, COLUMNS, Tables.longs(id, id + 1, 2));
            }
        }
    }

    private void replace(String maker, int versions) {
        drop();
        create(maker, 100, versions);
    }

    private void assertRows(long fromId, long toIdExclusive) {
        try (LanceTable fresh = LanceTable.open(store.describe(""), options())) {
            assertThat(Tables.rows(fresh.latest(), "id", "c1")).isEqualTo(Tables.longs(fromId, toIdExclusive, 2));
            assertThat(fresh.maintenance().verify(true, Progress.NONE).problems())
                    .isEmpty();
            if (!fresh.latest().isGrouped()) {
                assertThat(stock().rows("id", "c1")).isEqualTo(Tables.longs(fromId, toIdExclusive, 2));
            }
        }
    }

    /** Leaves the handle with the first two versions in memory, of which it has made the second. */
    private void useOldTable(String maker) {
        create(maker, 0, 1);
        Tables.append(table, COLUMNS, Tables.longs(1, 2, 2));
        table.checkout(1);
    }

    @ParameterizedTest
    @CsvSource({"flat, 1", "flat, 2", "flat, 3", "auto, 2", "auto, 3", "stock, 2", "stock, 3"})
    void anOpenHandleWorksOnTheTableThatIsThereNow(String maker, int versions) {
        useOldTable(maker);
        replace(maker, versions);
        assertThat(Tables.rows(table.checkout(1))).isEqualTo(Tables.longs(100, 101, 2));

        drop();
        useOldTable(maker);
        replace(maker, versions);
        Tables.append(table, COLUMNS, Tables.longs(100 + versions, 101 + versions, 2));
        assertRows(100, 101 + versions);

        drop();
        useOldTable(maker);
        replace(maker, versions);
        table.restore(1);
        assertRows(100, 101);
    }

    private static Predicate<Request> put(String directory) {
        return request -> !request.key().contains("hint")
                && request.key().startsWith(directory)
                && (request.kind() == Kind.PUT || request.kind() == Kind.PUT_IF_ABSENT);
    }

    @ParameterizedTest
    @CsvSource({
        "flat, APPEND, data/, AFTER, 2",
        "auto, APPEND, data/, AFTER, 3",
        "stock, APPEND, data/, AFTER, 2",
        "flat, OVERWRITE, data/, AFTER, 2",
        "flat, APPEND, _transactions/, AFTER, 2",
        "flat, APPEND, _versions/, BEFORE, 2",
        "stock, APPEND, _versions/, BEFORE, 1",
        "auto, APPEND, _versions/, BEFORE, 3"
    })
    void aWriteUnderWayFailsAndLeavesTheNewTableAlone(
            String maker, RowWrites.Intent mode, String written, When when, int versions) {
        useOldTable(maker);
        store.onCall(1, when, put(written), () -> replace(maker, versions));

        assertThatThrownBy(() -> Tables.write(table, mode, TableOptions.defaults(), COLUMNS, Tables.longs(2, 3, 2)))
                .isInstanceOf(CommitConflictException.class)
                .hasMessageContaining("was replaced");
        assertRows(100, 100 + versions);
    }

    @Test
    void aVersionThatExpiresAsItIsConfirmedIsNotCommittedTwice() {
        useOldTable("flat");
        store.onCall(1, When.AFTER, put("_versions/"), () -> {
            stock().cleanupBefore(3);
            store.onCall(
                    1,
                    When.BEFORE,
                    request -> request.is(Kind.HEAD, "_transactions/"),
                    () -> stock().delete("id < 0").cleanupBefore(4));
        });

        assertThatThrownBy(() -> Tables.append(table, COLUMNS, Tables.longs(2, 3, 2)))
                .isInstanceOf(CommitOutcomeUnknownException.class);
        assertRows(0, 3);
    }

    @Test
    void aCommitDoesNotBringADroppedTableBack() {
        useOldTable("flat");
        store.onCall(1, When.BEFORE, put("_versions/"), this::drop);

        assertThatThrownBy(() -> Tables.append(table, COLUMNS, Tables.longs(2, 3, 2)))
                .hasMessageContaining("there is no table");
        assertThat(table.context().log().all()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "stock"})
    void aNewTableIsNoticedThoughTheVersionThatWasSeenHasExpiredInIt(String maker) {
        create(maker, 0, 1);
        store.onCall(1, When.AFTER, put("data/"), () -> {
            replace(maker, 3);
            stock().cleanupBefore(3);
        });

        assertThatThrownBy(() -> Tables.append(table, COLUMNS, Tables.longs(1, 2, 2)))
                .hasMessageContaining("was replaced");
        assertRows(100, 103);
    }

    @Test
    void filesThatWereWrittenBeforeThereWasATableAreLookedFor() {
        store.onCall(1, When.AFTER, put("data/"), () -> replace("flat", 1));

        assertThatThrownBy(() -> Tables.append(table, COLUMNS, Tables.longs(1, 2, 2)))
                .hasMessageContaining("is gone");
        assertRows(100, 101);
    }

    @Test
    void computedColumnsAndCompactionDoNotReachTheNewTable() {
        useOldTable("flat");
        store.onCall(2, When.AFTER, put("data/"), () -> replace("flat", 2));
        assertThatThrownBy(() -> Tables.addMultiple(table, "twice", 2)).hasMessageContaining("was replaced");
        assertRows(100, 102);

        store.onCall(1, When.AFTER, put("data/"), () -> replace("flat", 2));
        assertThatThrownBy(() -> table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE))
                .hasMessageContaining("was replaced");
        assertRows(100, 102);
    }

    @ParameterizedTest
    @ValueSource(strings = {"append", "compute", "compact"})
    void aBackupThatTakesTheTablesPlaceGetsNoFileThatItLacks(String work) {
        useOldTable("flat");
        StoreCopy backup = StoreCopy.of(store);
        store.onCall(1, When.AFTER, put("data/"), () -> backup.replaceAllIn(store));
        assertThatThrownBy(() -> {
                    switch (work) {
                        case "append" ->
                            Tables.append(
                                    table,
                                    "id int64",
                                    Collections.nCopies((int) FragmentWriter.DEFAULT_MAX_ROWS + 1, List.of(2L)));
                        case "compute" -> Tables.addMultiple(table, "twice", 2);
                        default -> table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
                    }
                })
                .hasMessageContaining("is gone");
        assertThat(table.latest().version()).isEqualTo(2);
        assertRows(0, 2);
    }

    @Test
    void anExpiryThatWasPlannedForTheOldTableRemovesNothingOfTheNew() {
        create("flat", 0, 3);
        store.onCall(1, When.AFTER, put("_expiry/"), () -> replace("flat", 2));

        assertThatThrownBy(() -> table.maintenance().expire(Retention.of(1, null), false, Progress.NONE))
                .hasMessageContaining("was replaced");
        assertThat(table.snapshots().list()).hasSize(2);
        assertRows(100, 102);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aReaderOfChangesNoticesWithoutWaitingForAnotherVersion(int versions) {
        useOldTable("stock");
        try (TableChanges changes = table.changes(2, Long.MAX_VALUE)) {
            assertThat(changes.next()).isNotNull();
            assertThat(changes.next()).isNull();
            replace("stock", versions);

            assertThatThrownBy(changes::next)
                    .isInstanceOf(VersionNotFoundException.class)
                    .hasMessageContaining("was replaced");
        }
    }

    @Test
    void aViewOfTheOldTableIsNotContinuedWithTheNew() {
        useOldTable("flat");
        String view = directory.resolve("view").toString();
        table.maintenance().publish(view);
        replace("flat", 3);

        assertThatThrownBy(() -> table.maintenance().publish(view)).hasMessageContaining("an earlier table");
    }

    @Test
    void anAppendThatMisspellsAColumnInLetterCaseIsRefused() {
        Tables.append(table, "id int64, name string, s struct<a int32>", List.of());

        assertThatThrownBy(() -> Tables.append(table, "id int64, Name string", List.of(List.of(1L, "x"))))
                .hasMessageContainingAll("'Name'", "'name'", "letter case");
        assertThatThrownBy(() -> Tables.append(table, "s struct<A int32>", List.of()))
                .hasMessageContainingAll("'s.A'", "'s.a'");
        Tables.append(table, "name string, Name string", List.of(List.of("x", "y")));
        assertThat(stock().rows("name", "Name")).containsExactly(List.of("x", "y"));
    }
}
