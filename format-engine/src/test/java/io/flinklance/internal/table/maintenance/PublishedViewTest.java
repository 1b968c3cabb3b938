package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.maintenance.TestTable.FLAT;
import static io.flinklance.internal.table.maintenance.TestTable.GROUPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PublishedViewTest {
    private Path location;
    private Path view;

    @BeforeEach
    void chooseDirectories(@TempDir Path directory) {
        location = directory.resolve("my table");
        view = directory.resolve("view");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void stockLanceReadsAGroupedTableWithItsDeletionsAndFills(boolean stableRowIds) {
        try (TestTable table = new TestTable(FailingStore.over(location)).create(GROUPED, stableRowIds, 3)) {
            table.delete(1, 3, 4);
            table.fill(2, "c1", 77);
            Tables.addMultiple(table.writer, "twice", 2);

            assertThat(table.maintenance().publish(view.toString())).isEqualTo(6);

            assertThat(StockLance.at(view).rows()).hasSize(28).isEqualTo(table.rows());
            assertThat(view.resolve("data")).doesNotExist();
        }
    }

    @Test
    void anIndexServesTheView() {
        try (TestTable table = TestTable.create(location, FLAT, 2)) {
            StockLance.at(location).createIndex("c1");
            table.writer.group("auto");
            table.maintenance().publish(view.toString());

            assertThat(StockLance.at(view).indexNames()).hasSize(1);
            assertThat(StockLance.at(view).query("c1 = 1012", "id")).containsExactly(List.of(12L));
        }
    }

    @Test
    void aFragmentWithNoFileIsShownAsNulls() {
        try (TestTable table = TestTable.create(location, GROUPED, 1)) {
            table.writer.addColumns(Schemas.parse("unset int64").toArrow());
            table.writer.dropColumns(List.of("id", "c1", "c2"));
            table.maintenance().publish(view.toString());
            assertThat(StockLance.at(view).rows()).hasSize(10).isEqualTo(table.rows());

            table.maintenance().unpublish(view.toString());
            assertThat(view.resolve("data")).isEmptyDirectory();
        }
    }

    @Test
    void expiryKeepsTheLastTwoPublishedVersionsUntilTheViewIsRemoved() {
        try (TestTable table = TestTable.create(location, GROUPED, 1)) {
            for (int round = 0; round < 3; round++) {
                table.append(10);
                table.maintenance().publish(view.toString());
                table.compact();
            }
            table.expire(1);

            assertThat(table.versions()).containsExactly(4L, 6L, 7L);
            assertThat(StockLance.at(view).rows()).isEqualTo(Tables.longs(0, 40, 3));
            assertThat(StockLance.at(view).atVersion(4).rows()).isEqualTo(Tables.longs(0, 30, 3));

            table.maintenance().unpublish(view.toString());
            table.expire(1);
            assertThat(table.versions()).containsExactly(7L);
            assertThatThrownBy(() -> table.maintenance().unpublish(view.toString()))
                    .hasMessageContaining("has no view");
        }
    }

    @Test
    void aViewIsReadOnly() {
        try (TestTable table = TestTable.create(location, GROUPED, 1);
                TableHandle shown = Tables.handle(view)) {
            table.maintenance().publish(view.toString());

            assertThat(Tables.rows(shown.latest())).isEqualTo(table.rows());
            assertThatThrownBy(() -> shown.dropColumns(List.of("c1"))).hasMessageContaining("read-only view");
        }
    }

    @Test
    void anotherTableIsNeverTakenForAView() {
        try (TestTable table = TestTable.create(location, GROUPED, 2);
                TestTable other = TestTable.create(view, FLAT, 1)) {
            for (Path target : List.of(view, location)) {
                assertThatThrownBy(() -> table.maintenance().publish(target.toString()))
                        .hasMessageContaining("not a view of");
                assertThatThrownBy(() -> table.maintenance().unpublish(target.toString()))
                        .hasMessageContaining("not a view of");
            }
            assertThat(other.versions()).containsExactly(1L);
        }
    }

    @Test
    void holdsAreReleasedThoughAnotherTableHasTakenTheViewsPlace() throws IOException {
        try (TestTable table = TestTable.create(location, GROUPED, 2)) {
            table.maintenance().publish(view.toString());
            Files.move(view, view.resolveSibling("gone"));
            try (TestTable other = TestTable.create(view, FLAT, 1)) {
                table.maintenance().unpublish(view.toString());

                assertThat(table.files(PublishedView.DIRECTORY)).isEmpty();
                assertThat(other.versions()).containsExactly(1L);
            }
        }
    }

    @Test
    void failedAttemptsHoldOneVersionAtMost() {
        try (TestTable table = TestTable.create(location, GROUPED, 1);
                FailingStore unwritable = FailingStore.over(view)) {
            unwritable.failAlways(FailingStore.When.BEFORE, request -> request.kind() == Kind.PUT_IF_ABSENT);
            for (int attempt = 0; attempt < 3; attempt++) {
                table.append(1);
                assertThatThrownBy(() -> table.maintenance().publish(unwritable.uri()))
                        .isInstanceOf(StorageException.class);
            }
            assertThat(table.files(PublishedView.DIRECTORY)).hasSize(1);
        }
    }

    @Test
    void theViewOfAReplacedTableIsNotLeftStale() {
        try (TestTable table = TestTable.create(location, GROUPED, 2)) {
            table.maintenance().publish(view.toString());
            ObjectStores.deleteTree(table.store, "");
        }
        try (TestTable table = TestTable.create(location, GROUPED, 1)) {
            assertThatThrownBy(() -> table.maintenance().publish(view.toString()))
                    .hasMessageContaining("Unpublish");
            table.maintenance().unpublish(view.toString());
            assertThat(table.maintenance().publish(view.toString())).isEqualTo(1);
        }
    }
}
