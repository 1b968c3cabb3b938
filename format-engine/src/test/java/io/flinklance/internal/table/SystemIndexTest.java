package io.flinklance.internal.table;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.TableChanges;
import io.flinklance.testing.Indices;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Lance marks some features of a table with an index entry alone, and with no flag. */
class SystemIndexTest {
    private static final String COLUMNS = "id int64 not null, c1 int64";
    private static final String LOG = "write-ahead log";

    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource
    void aTableWithLoggedRowsIsNeitherReadNorWrittenUntilTheLogIsOff(LanceDb lance) {
        Path path = directory.resolve("t.lance");
        Path change = directory.resolve("change.lance");
        StockLance.at(path).create(COLUMNS, List.of(row(1L, 10L)));
        StockLance.at(change).create(COLUMNS, List.of(row(1L, 20L)));
        LanceDb.Table judged = lance.at(path).startWriteAheadLog("id").upsertFrom("id", change);
        assertThat(judged.rows()).containsExactly(row(1L, 20L));

        try (TableHandle table = Tables.handle(path)) {
            assertRefused(LOG, () -> Tables.rows(table.latest()));
            assertRefused(LOG, () -> Tables.append(table, COLUMNS, List.of(row(1L, 30L))));

            judged.stopWriteAheadLog();
            assertThat(Tables.rows(table.latest())).isEqualTo(judged.rows());
        }
    }

    @Test
    void everyPathRefusesAWriteAheadLog() {
        try (TableHandle table = withSystemIndex("__lance_mem_wal")) {
            assertChangesRefused(table, LOG);
            assertRefused(LOG, () -> table.latest().scan());
            assertRefused(
                    LOG,
                    () -> table.maintenance().publish(directory.resolve("view").toString()));
            for (long first : new long[] {2, 3}) {
                assertRefused(LOG, () -> {
                    try (TableChanges changes = table.changes(first, 3)) {
                        while (!changes.isFinished()) {
                            changes.next();
                        }
                    }
                });
            }
            assertThat(Tables.rows(table.checkout(2))).hasSize(4);
            assertThat(table.latest().version()).isEqualTo(3);
        }
    }

    @Test
    void anUnknownOneStopsWriters() {
        try (TableHandle table = withSystemIndex("__lance_novel")) {
            assertChangesRefused(table, "'__lance_novel'");
            assertThat(Tables.rows(table.latest())).hasSize(4);
        }
    }

    private TableHandle withSystemIndex(String name) {
        TableHandle table = Tables.handle(directory.resolve("t"));
        Tables.append(table, COLUMNS, Tables.longs(0, 2, 2));
        Tables.append(table, COLUMNS, Tables.longs(2, 4, 2));
        Indices.addSystemIndex(table.context(), name);
        return table;
    }

    private static void assertChangesRefused(TableHandle table, String cause) {
        assertRefused(cause, () -> Tables.append(table, COLUMNS, Tables.longs(4, 5, 2)));
        assertRefused(cause, () -> Tables.addMultiple(table, "twice", 2));
        assertRefused(cause, () -> Tables.commit(table, draft -> draft.removeFragment(0)));
        assertRefused(cause, () -> table.restore(1));
        assertRefused(cause, () -> table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE));
    }

    private static void assertRefused(String cause, ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(UnsupportedFeatureException.class).hasMessageContaining(cause);
    }
}
