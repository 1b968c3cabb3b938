package io.flinklance.internal.store.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.Minio;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole tables on MinIO. The requests counted here are the ones that docs/storage.md lists. */
class S3TableTest {
    private static final int WIDTH = 100;
    private static final String COLUMNS = Tables.longColumns(WIDTH);

    private final Minio minio = Minio.get();
    private final String uri = minio.newUri();
    private final Wire wire = new Wire();

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void aCommitAndAnIdlePollCostTheSameHoweverLongTheHistory(String layout) {
        try (TableHandle writer = counted();
                TableHandle reader = counted()) {
            Tables.create(writer, layout, COLUMNS, Tables.longs(0, 1, WIDTH));
            for (int round = 0; round < 12; round++) {
                wire.take();
                long version = Tables.append(writer, COLUMNS, Tables.longs(0, 1, WIDTH))
                        .version();
                assertThat(wire.take()).containsExactlyInAnyOrder("LIST", "PUT", "HEAD", "LIST", "PUT", "PUT", "LIST");

                reader.snapshots().laterThan(version, 10);
                wire.take();
                assertThat(reader.snapshots().laterThan(version, 10)).hasSize(1);
                assertThat(wire.take()).containsExactly("LIST");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void aProjectedScanMakesAFewRequestsForEachFile(String layout) {
        try (TableHandle writer = counted();
                TableHandle reader = counted()) {
            Tables.create(writer, layout, COLUMNS, Tables.longs(0, 10_000, WIDTH));
            Tables.append(writer, COLUMNS, Tables.longs(10_000, 20_000, WIDTH));
            wire.take();

            assertThat(Tables.rows(reader.latest(), "id", "c1", "c2")).isEqualTo(Tables.longs(0, 20_000, 3));

            List<String> requests = wire.take();
            assertThat(requests).startsWith("LIST").hasSize(layout.equals("flat") ? 6 : 7);
            assertThat(requests.subList(1, requests.size())).containsOnly("GET");
        }
    }

    @Test
    void stockLanceSharesAFlatTableAndReadsTheViewOfAGroupedOne() {
        StockLance stock = StockLance.at(uri, minio.options());
        try (TableHandle table = new TableHandle(TableContext.open(uri, minio.options()))) {
            Tables.append(table, Tables.longColumns(2), Tables.longs(0, 10, 2));
            stock.append(Tables.longs(10, 20, 2)).delete("id < 5");
            Tables.append(table, Tables.longColumns(2), Tables.longs(20, 30, 2));
            table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
            table.maintenance().expire(Retention.of(1, null), false, Progress.NONE);
            stock.delete("id = 5");

            assertThat(stock.rows()).isEqualTo(Tables.longs(6, 30, 2)).isEqualTo(Tables.rows(table.latest()));
            assertThat(table.context().store().list("data")).hasSize(1);

            table.group("auto");
            table.maintenance().publish(uri + "-view");
            assertThat(StockLance.at(uri + "-view", minio.options()).rows()).isEqualTo(Tables.longs(6, 30, 2));
        }
    }

    private TableHandle counted() {
        return Tables.handle(wire.open(uri, minio.options()));
    }
}
