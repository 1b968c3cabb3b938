package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.table.LanceTable;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.Ref;
import org.lance.WriteParams;
import org.lance.cleanup.CleanupPolicy;
import org.lance.operation.Append;
import org.lance.operation.Overwrite;

/** Stock Lance must refuse a grouped table on every path, and so lose none of its files. */
class StockLanceGuardTest {
    private static final String TWO = Tables.longColumns(2);
    private static final String GUARDED = "reader_feature_flags";

    @TempDir
    Path parent;

    private Path directory;
    private StockLance stock;
    private TableHandle table;

    int revision() {
        return 2;
    }

    @BeforeEach
    void createWithStockLance() {
        directory = parent.resolve("t.lance");
        stock = StockLance.at(directory).create(TWO, Tables.longs(0, 3, 2)).append(Tables.longs(3, 6, 2));
        table = Tables.handle(
                ObjectStores.open(directory.toString(), Tables.NO_FSYNC), Tables.TINY_PAGES.withRevision(revision()));
    }

    @AfterEach
    void close() {
        table.close();
    }

    private static void forcedCleanup(Dataset dataset) {
        dataset.cleanupWithPolicy(CleanupPolicy.builder()
                .withBeforeVersion(Integer.MAX_VALUE)
                .withDeleteUnverified(true)
                .build());
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(Files::isRegularFile).toList();
        }
    }

    private void requireNothingLost(List<Path> before, long version) throws IOException {
        assertThat(files()).containsAll(before);
        try (LanceTable fresh = Tables.handle(directory)) {
            assertThat(fresh.latest().version()).isEqualTo(version);
            assertThat(Tables.rows(fresh.latest())).isEqualTo(Tables.longs(0, 6, 2));
        }
    }

    @Test
    void freshHandlesAreRefused() throws IOException {
        long grouped = table.group("auto");
        assertThat(table.latest().layoutRevision()).isEqualTo(revision());
        List<Path> before = files();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows = ArrowAssert.batch(allocator, Schemas.parse(TWO), Tables.longs(9, 10, 2))) {
            List<Runnable> paths = List.of(
                    stock::rows,
                    () -> stock.append(rows),
                    () -> stock.overwrite(rows),
                    () -> stock.run(StockLanceGuardTest::forcedCleanup));
            for (Runnable path : paths) {
                assertThatThrownBy(path::run).hasMessageContaining(GUARDED);
            }
            assertThatThrownBy(() -> stock.create(rows)).isInstanceOf(Exception.class);
        }
        requireNothingLost(before, grouped);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "latest",
                "version",
                "append",
                "overwrite",
                "delete",
                "restore",
                "compact",
                "cleanup",
                "list",
                "clone"
            })
    void handlesOpenedBeforeGroupingAreRefused(String action) throws IOException {
        List<Path> before = stock.call(stale -> {
            table.group("auto");
            List<Path> files = List.of();
            try {
                files = files();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            assertThatThrownBy(() -> act(stale, action)).hasMessageContaining(GUARDED);
            return files;
        });
        requireNothingLost(before, 3);
    }

    private void act(Dataset stale, String action) {
        switch (action) {
            case "latest" -> stale.checkoutLatest();
            case "version" -> stale.checkoutVersion(3).close();
            case "append" ->
                commit(stale, Append.builder().fragments(newFragment(stale)).build());
            case "overwrite" ->
                commit(
                        stale,
                        Overwrite.builder()
                                .schema(stale.getSchema())
                                .fragments(newFragment(stale))
                                .build());
            case "delete" -> stale.delete("id = 1");
            case "restore" -> stale.restore();
            case "compact" -> stale.compact();
            case "cleanup" -> forcedCleanup(stale);
            case "list" -> stale.listVersions();
            default ->
                stale.shallowClone(parent.resolve("clone").toString(), Ref.ofMain(3))
                        .close();
        }
    }

    private List<FragmentMetadata> newFragment(Dataset stale) {
        try (VectorSchemaRoot rows = ArrowAssert.batch(stale.allocator(), Schemas.parse(TWO), Tables.longs(9, 10, 2))) {
            WriteParams params = new WriteParams.Builder()
                    .withMode(WriteParams.WriteMode.APPEND)
                    .build();
            return org.lance.Fragment.create(directory.toString(), stale.allocator(), rows, params);
        }
    }

    private static void commit(Dataset stale, org.lance.operation.Operation operation) {
        try (org.lance.Transaction transaction = new org.lance.Transaction.Builder()
                .readVersion(stale.version())
                .operation(operation)
                .build()) {
            new CommitBuilder(stale).execute(transaction).close();
        }
    }

    @ParameterizedTest
    @EnumSource
    void laterReleasesAreRefusedToo(LanceDb release) throws IOException {
        LanceDb.Table lance = release.at(directory);
        List<Path> flat = files();
        for (Consumer<LanceDb.Table> action :
                List.<Consumer<LanceDb.Table>>of(LanceDb.Table::appendOwnRows, LanceDb.Table::cleanUp)) {
            assertThatThrownBy(() -> action.accept(lance.overtakenBy(() -> table.group("auto"))))
                    .hasMessageContaining(GUARDED);
            requireNothingLost(flat, table.latest().version());
            table.restore(2);
        }

        long grouped = table.group("auto");
        List<Path> before = files();
        for (Runnable path : List.<Runnable>of(lance::rows, lance::appendOwnRows, lance::cleanUp)) {
            assertThatThrownBy(path::run).hasMessageContaining(GUARDED);
        }
        requireNothingLost(before, grouped);

        table.ungroup();
        assertThat(lance.rows()).hasSize(6);
        assertThatThrownBy(lance::cleanUp).hasMessageContaining(GUARDED);
        requireNothingLost(before, table.latest().version());
    }

    @Test
    void afterARestoreOfAFlatVersionCleanupIsRefusedToo() throws IOException {
        table.group("auto");
        long appended = Tables.append(table, TWO, Tables.longs(6, 9, 2)).version();
        long flat = table.restore(2);
        List<Path> before = files();

        assertThat(stock.rows()).isEqualTo(Tables.longs(0, 6, 2));
        assertThatThrownBy(() -> stock.run(StockLanceGuardTest::forcedCleanup)).hasMessageContaining(GUARDED);
        requireNothingLost(before, flat);
        assertThat(Tables.rows(table.checkout(appended))).isEqualTo(Tables.longs(0, 9, 2));
    }

    @Test
    void afterUngroupingStockWorksButCannotCleanUpWhileAGroupedVersionIsKept() throws IOException {
        table.group("a:id;b:c1");
        assertThat(stock.atVersion(1).rows()).isEqualTo(Tables.longs(0, 3, 2));
        long flat = table.ungroup();
        List<Path> before = files();

        assertThat(stock.rows()).isEqualTo(Tables.longs(0, 6, 2));
        assertThatThrownBy(() -> stock.run(StockLanceGuardTest::forcedCleanup)).hasMessageContaining(GUARDED);
        requireNothingLost(before, flat);
        stock.append(Tables.longs(6, 7, 2)).delete("id = 0").compact();
        assertThat(Tables.rows(table.latest())).isEqualTo(Tables.longs(1, 7, 2));
    }
}
