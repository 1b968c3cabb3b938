package io.flinklance.common.internal.fs;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.RandomAccessObject;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.ObjectStoreContract;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The store and whole tables on a real name node and data node, through Flink's Hadoop file system. */
class HdfsStoreTest extends ObjectStoreContract {
    private static final String TWO = Tables.longColumns(2);

    private static HdfsCluster cluster;

    @BeforeAll
    static void start(@TempDir Path directory) throws IOException {
        cluster = new HdfsCluster(directory);
    }

    @AfterAll
    static void stop() {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Override
    protected ObjectStore newStore() {
        return ObjectStores.open(cluster.newUri(), Map.of());
    }

    @Test
    void rangesOfOneFileAreReadSideBySide() {
        byte[] bytes = randomBytes(4 << 20);
        store.put("f", bytes);
        int length = bytes.length / 64;

        try (RandomAccessObject object = store.open("f", bytes.length)) {
            List<Integer> mismatches = store.overlap()
                    .map(IntStream.range(0, 64).boxed().toList(), piece -> {
                        int start = piece * 37 % 64 * length;
                        ByteBuffer target = ByteBuffer.allocate(length);
                        object.read(start, target);
                        return target.flip().mismatch(ByteBuffer.wrap(bytes, start, length));
                    });
            assertThat(mismatches).hasSize(64).containsOnly(-1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void racingWritersLoseNoRowAndStockLanceReadsWhatMaintenanceLeaves(String layout, @TempDir Path copy) {
        int writers = 4;
        int each = 6;
        try (TableHandle table = open()) {
            Tables.create(table, layout, TWO, List.of());
            store.overlap().forEach(IntStream.range(0, writers).boxed().toList(), writer -> {
                try (TableHandle own = open()) {
                    IntStream.range(writer * each, (writer + 1) * each)
                            .forEach(id -> Tables.append(own, TWO, Tables.longs(id, id + 1, 2)));
                }
            });
            table.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
            Tables.commit(table, draft -> draft.ungroup(List.of()));
            table.maintenance().expire(Retention.of(1, null), false, Progress.NONE);

            assertThat(Tables.rows(table.latest()))
                    .containsExactlyInAnyOrderElementsOf(Tables.longs(0, (long) writers * each, 2));
        }
        assertThat(store.list("data")).hasSize(1);
        try (ObjectStore local = ObjectStores.open(copy.toString(), Tables.NO_FSYNC)) {
            ObjectStores.listTree(store, "").forEach(object -> local.put(object.key(), store.get(object.key())));
        }
        assertThat(StockLance.at(copy).rows())
                .containsExactlyInAnyOrderElementsOf(Tables.longs(0, (long) writers * each, 2));
    }

    private TableHandle open() {
        return Tables.handle(ObjectStores.open(store.uri(), Map.of()));
    }
}
