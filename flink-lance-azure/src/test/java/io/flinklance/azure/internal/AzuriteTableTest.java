package io.flinklance.azure.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.Azurite;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole tables on Azurite, shared with real Lance. */
class AzuriteTableTest {
    private static final String COLUMNS = Tables.longColumns(2);

    private final Azurite azurite = Azurite.get();
    private final Map<String, String> options = azurite.options();
    private final String uri = azurite.newUri();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTableThatLanceWroteIsReadAppendedToAndMaintained(boolean stableRowIds) {
        StockLance stock = StockLance.at(uri, options);
        (stableRowIds ? stock.withStableRowIds() : stock)
                .create(COLUMNS, Tables.longs(0, 20, 2))
                .delete("id < 5");
        try (TableHandle table = new TableHandle(TableContext.open(uri, options))) {
            assertThat(Tables.rows(table.latest())).isEqualTo(Tables.longs(5, 20, 2));

            Tables.append(table, COLUMNS, Tables.longs(20, 30, 2));
            assertThat(stock.rows()).isEqualTo(Tables.longs(5, 30, 2));

            table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
            table.maintenance().expire(Retention.of(1, null), false, Progress.NONE);
            stock.delete("id = 5");
            assertThat(stock.rows()).isEqualTo(Tables.longs(6, 30, 2)).isEqualTo(Tables.rows(table.latest()));
            assertThat(table.context().store().list("data")).hasSize(1);

            table.group("auto");
            table.maintenance().publish(uri + "-view");
            assertThat(StockLance.at(uri + "-view", options).rows()).isEqualTo(Tables.longs(6, 30, 2));
        }
    }

    @Test
    void racingWithLanceLosesNoCommit() {
        StockLance stock = StockLance.at(uri, options).create(COLUMNS, Tables.longs(0, 1, 2));
        try (TableHandle table = new TableHandle(TableContext.open(uri, options))) {
            CompletableFuture<Void> theirs = CompletableFuture.runAsync(() -> {
                for (int id = 1; id < 10; id++) {
                    stock.append(Tables.longs(id, id + 1, 2));
                }
            });
            for (int id = 10; id < 20; id++) {
                Tables.append(table, COLUMNS, Tables.longs(id, id + 1, 2));
            }
            theirs.join();

            List<List<Object>> rows = stock.rows();
            assertThat(rows).containsExactlyInAnyOrderElementsOf(Tables.longs(0, 20, 2));
            assertThat(Tables.rows(table.latest())).isEqualTo(rows);
        }
    }
}
