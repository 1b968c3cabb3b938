package io.flinklance.internal.table.scan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.ipc.ScanOptions;
import org.roaringbitmap.RoaringBitmap;

class RowTakeTest {
    private static final String COLUMNS = Tables.longColumns(4);

    @TempDir
    Path directory;

    private final Random random = new Random(1);

    static Stream<Corpus.Case> corpus() {
        return Corpus.cases().stream().filter(each -> !each.mustBeRefused());
    }

    @ParameterizedTest
    @MethodSource("corpus")
    void rowsOfEveryTypeAreThoseThatLanceScans(Corpus.Case each) {
        try (TableHandle table = Tables.handle(each.table());
                BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot expected = each.expected(each.latestVersion(), allocator)) {
            long[] live = liveAddresses(table.context());
            assertThat(live).hasSize(expected.getRowCount());
            if (Arrays.stream(live).distinct().count() < live.length) {
                assertThatThrownBy(() -> take(table, List.of(), live))
                        .isInstanceOf(UnsupportedFeatureException.class)
                        .hasMessageContaining("two fragments one id");
                return;
            }
            List<List<Object>> rows = ArrowAssert.rows(expected);
            int[] picked = live.length == 0
                    ? new int[0]
                    : random.ints(50, 0, live.length).toArray();

            ArrowAssert.assertSameRows(
                    take(
                            table,
                            table.context().latest().schema().names(),
                            Arrays.stream(picked).mapToLong(at -> live[at]).toArray()),
                    Arrays.stream(picked).mapToObj(rows::get).toList());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1", "2.2"})
    void lancesOwnAddressesFindItsRows(String fileVersion) {
        StockLance lance = StockLance.at(directory)
                .withFileVersion(fileVersion)
                .withMaxRowsPerFile(3000)
                .create(
                        "id int64, s string",
                        LongStream.range(0, 10_000)
                                .mapToObj(id -> List.of(id, "s" + id))
                                .toList())
                .delete("id % 7 = 0")
                .addColumn("twice", "id * 2");
        List<List<Object>> rows = lance.exactRows(new ScanOptions.Builder().withRowAddress(true));
        try (TableHandle table = Tables.handle(directory)) {
            for (int count : new int[] {1, 20, 20_000}) {
                List<List<Object>> picked =
                        random.ints(count, 0, rows.size()).mapToObj(rows::get).toList();
                long[] addresses = picked.stream()
                        .mapToLong(row -> ((Number) row.get(3)).longValue())
                        .toArray();

                ArrowAssert.assertSameRows(
                        take(table, List.of("id", "s", "twice"), addresses),
                        picked.stream().map(row -> row.subList(0, 3)).toList());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "a:id,c1;b:c2,c3"})
    void rowsComeInTheGivenOrderWithRepeats(String groups) {
        try (TableHandle table = twoFragments(groups)) {
            Tables.addMultiple(table, "twice", 2);

            assertThat(take(table, List.of("c3", "twice", "id"), address(1, 2), 3, address(1, 2), 0, address(1, 0)))
                    .containsExactly(
                            List.of(3007L, 14L, 7L),
                            List.of(3003L, 6L, 3L),
                            List.of(3007L, 14L, 7L),
                            List.of(3000L, 0L, 0L),
                            List.of(3005L, 10L, 5L));
            assertThat(take(table, List.of(), 3, 3)).hasSize(2);
            assertThat(take(table, List.of("id"))).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "0, 1, the row is deleted",
        "1, 5, the fragment has 5 rows",
        "1, 4294967295, the fragment has 5 rows",
        "2, 0, it has no such fragment",
        "4294967295, 0, it has no such fragment"
    })
    void anAddressWithoutALiveRowIsRefusedBeforeAnyDataIsRead(long fragment, long offset, String reason) {
        twoFragments("flat").close();
        FailingStore store = FailingStore.over(directory);
        try (TableHandle table = Tables.handle(store)) {
            assertThatThrownBy(() -> take(table, List.of("id"), 0, address(fragment, offset)))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll(
                            "Version 3 of", "(fragment " + fragment + ", offset " + offset + "): " + reason);
            assertThat(store.bytesRead("data/")).isZero();
        }
    }

    @Test
    void noOtherFragmentOrGroupIsOpened() {
        try (TableHandle writer = twoFragments("a:id,c1;b:c2,c3")) {
            Tables.commit(writer, Draft::fold);
        }
        FailingStore store = FailingStore.over(directory);
        try (TableHandle table = Tables.handle(store)) {
            assertThat(take(table, List.of("c2"), address(1, 1))).containsExactly(List.of(2006L));

            assertThat(store.keys(Request.Kind.GET, "data/")).hasSize(1);
            assertThat(store.keys(Request.Kind.GET, GroupRef.DIRECTORY)).hasSize(1);
            assertThat(store.keys(Request.Kind.GET, "_deletions/")).isEmpty();
        }
    }

    @Test
    void aFewRowsCostASmallPartOfAFragmentAndRepeatsCostNothing() {
        FailingStore store = FailingStore.over(directory);
        try (TableHandle table = Tables.handle(store)) {
            List<List<Long>> rows = LongStream.range(0, 200_000)
                    .mapToObj(id -> List.of(id, random.nextLong()))
                    .toList();
            Tables.append(table, "id int64, noise int64", rows);
            store.reset();
            assertThat(take(table, List.of("noise"), 150_000, 10))
                    .containsExactly(
                            List.of(rows.get(150_000).get(1)),
                            List.of(rows.get(10).get(1)));
            long bytes = store.bytesRead("data/");
            long requests = store.requests(Request.Kind.GET, "data/");
            assertThat(bytes).isLessThan(200_000 * Long.BYTES / 20);

            store.reset();
            assertThat(take(table, List.of("noise"), 10, 150_000, 10, 150_000, 10))
                    .hasSize(5);
            assertThat(store.bytesRead("data/")).isEqualTo(bytes);
            assertThat(store.requests(Request.Kind.GET, "data/")).isEqualTo(requests);
        }
    }

    @Test
    void rowsThatOutgrowTheirBatchAreAllFound() {
        try (TableHandle table = Tables.handle(directory)) {
            // The values compress so well that the file's size does not warn of them.
            List<List<Object>> rows = IntStream.range(0, 60)
                    .mapToObj(id -> List.<Object>of((long) id, id + "x".repeat(1 << 20)))
                    .toList();
            Tables.append(table, "id int64, text string", rows);
            int[] picked = IntStream.range(0, 60).filter(id -> id % 3 != 1).toArray();

            ArrowAssert.assertSameRows(
                    take(
                            table,
                            List.of("id", "text"),
                            Arrays.stream(picked).asLongStream().toArray()),
                    Arrays.stream(picked).mapToObj(rows::get).toList());
        }
    }

    @Test
    void aFailedReadFreesTheRowsAlreadyTaken() {
        twoFragments("flat").close();
        FailingStore store = FailingStore.over(directory);
        try (TableHandle table = Tables.handle(store);
                BufferAllocator allocator = Allocators.create()) {
            Manifest latest = table.context().latest();
            String second = latest.fragment(1).rootFiles().get(0).key();
            store.failAlways(FailingStore.When.BEFORE, request -> request.key().equals(second));

            assertThatThrownBy(() -> RowTake.take(
                            table.context(), latest, latest.schema(), new long[] {0, address(1, 0)}, allocator))
                    .isInstanceOf(StorageException.class);
            assertThat(allocator.getAllocatedMemory()).isZero();
        }
    }

    /** The ids 0 to 4 and 5 to 9, of which 1 is deleted. */
    private TableHandle twoFragments(String groups) {
        TableHandle table = Tables.handle(directory);
        Tables.create(table, groups, COLUMNS, Tables.longs(0, 5, 4));
        Tables.append(table, COLUMNS, Tables.longs(5, 10, 4));
        RowEdits.delete(table, id -> id == 1);
        return table;
    }

    private static long address(long fragment, long offset) {
        return fragment << 32 | offset;
    }

    private static long[] liveAddresses(TableContext table) {
        Manifest latest = table.latest();
        LongStream.Builder addresses = LongStream.builder();
        for (Fragment fragment : latest.fragments()) {
            RoaringBitmap.flip(Deletions.read(table, latest.basePaths(), fragment), 0L, fragment.physicalRows())
                    .forEach((int offset) -> addresses.add(fragment.rowAddress(offset)));
        }
        return addresses.build().toArray();
    }

    private static List<List<Object>> take(TableHandle table, List<String> columns, long... addresses) {
        Manifest latest = table.context().latest();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows =
                        RowTake.take(table.context(), latest, latest.schema().select(columns), addresses, allocator)) {
            return ArrowAssert.rows(rows);
        }
    }
}
