package io.flinklance.internal.table.changes;

import static io.flinklance.internal.table.changes.Follower.request;
import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Stock Lance uses fragment ids and field ids again, and a table may have been grouped since. */
class ReusedIdsTest {
    private static final String COLUMNS = "id int64, v int64";

    @TempDir
    Path directory;

    private StockLance stock;
    private TableHandle table;

    @BeforeEach
    void create() {
        stock = StockLance.at(directory).create(COLUMNS, List.of(row(1L, 10L), row(2L, 20L)));
        table = Tables.handle(directory);
    }

    @AfterEach
    void close() {
        table.close();
    }

    private void overwriteUnderTheSameFragmentId() {
        stock.overwrite(COLUMNS, List.of(row(3L, 30L), row(4L, 40L)));
        assertThat(table.context().latest().fragments().first().id()).isZero();
    }

    private List<String> changesFrom(long version, ChangeMode mode) {
        return Follower.from(table, version, request(mode, List.of(), "id", "v"))
                .texts();
    }

    @Test
    void anExpiredOverwriteBeforeGroupingIsNotTakenForAnUpdateInPlace() {
        overwriteUnderTheSameFragmentId();
        table.group("auto");
        RowEdits.expire(table, 2);

        assertThat(changesFrom(2, ChangeMode.FULL)).containsExactly("-D[1, 10]", "-D[2, 20]", "+I[3, 30]", "+I[4, 40]");
        assertThatThrownBy(() -> changesFrom(2, ChangeMode.APPEND_IGNORE_CHANGES))
                .hasMessageContainingAll("Versions 2 to 3", "replaced fragments");
    }

    @Test
    void aCompactionIsNoChangeThoughAnotherFragmentListsTheSameFile() {
        Fragment first = table.context().latest().fragments().first();
        Tables.commit(table, draft -> draft.addFragment(first));
        Tables.commit(table, draft -> draft.rewrite(List.of(1L), List.of(first)));

        assertThat(changesFrom(3, ChangeMode.FULL)).isEmpty();
    }

    @Test
    void anExpiredGroupingAloneChangesNoRow() {
        table.group("g:id,v");
        Tables.append(table, COLUMNS, List.of(row(3L, 30L)));
        RowEdits.expire(table, 2);

        assertThat(changesFrom(2, ChangeMode.APPEND)).containsExactly("+I[3, 30]");
    }

    @Test
    void aRestoreFromBeforeGroupingBringsBackTheRowsOfAReusedFragmentId() {
        overwriteUnderTheSameFragmentId();
        table.group("auto");
        long restored = table.restore(1);

        assertThat(changesFrom(restored, ChangeMode.APPEND_IGNORE_CHANGES)).containsExactly("+I[1, 10]", "+I[2, 20]");
    }

    @Test
    void aReaderFollowsARenameThatARestoreUndoesAfterCompaction() {
        stock.renameColumn("v", "w").append(List.of(row(3L, 30L))).compact();
        long restored = stock.restore(1).version();

        assertThat(Follower.from(table, restored, request(ChangeMode.FULL, List.of("id"), "id", "v"))
                        .texts())
                .containsExactly("-D[3, 30]");
    }
}
