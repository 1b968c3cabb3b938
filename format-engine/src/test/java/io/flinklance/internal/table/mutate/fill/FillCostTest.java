package io.flinklance.internal.table.mutate.fill;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.Overlay;
import io.flinklance.internal.table.mutate.MutatedTable.Addresses;
import io.flinklance.internal.table.mutate.MutationTestBase;
import io.flinklance.internal.table.mutate.Staging;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FillCostTest extends MutationTestBase {
    private static final int ROWS = 20_000;

    /** Every byte that the fill writes counts: staged values, their lists, column files, manifests and transactions. */
    @ParameterizedTest
    @CsvSource({
        "flat, address, scan, 10",
        "flat, address, scan, 50",
        "flat, address, scan, 200",
        "flat, key, scan, 50",
        "flat, address, random, 50",
        "auto, address, scan, 10",
        "auto, address, scan, 50",
        "auto, address, scan, 200",
        "auto, address, scan, 500",
        "auto, key, scan, 50",
        "auto, address, random, 50",
        "auto, address, random, 200"
    })
    void aBackfillWritesUnderFourTimesItsColumn(String layout, String namedBy, String order, int checkpoints) {
        String column = "e fixed_size_list:float:128";
        create(layout, 1, ROWS);
        Addresses read = table.addresses();
        List<Long> ids = new ArrayList<>(ids(0, ROWS));
        if (order.equals("random")) {
            Collections.shuffle(ids, new Random(1));
        }
        Filler filler = table.filler(false);
        long published = 0;
        for (int i = 0; i < checkpoints; i++) {
            List<Long> some = ids.subList(i * ROWS / checkpoints, (i + 1) * ROWS / checkpoints);
            published += table.fill(
                            filler,
                            namedBy.equals("key")
                                    ? table.byKey(column, some, FillCostTest::vector)
                                    : table.byAddress(column, read, some, FillCostTest::vector))
                    .published();
        }

        double amplification = (double) table.store.bytesWritten("") / columnBytes("e");
        System.out.printf("| %s | %s | %s | %d | %.2f |%n", layout, namedBy, order, checkpoints, amplification);
        assertThat(published).isEqualTo(ROWS);
        assertThat(amplification).isLessThan(4);
    }

    @ParameterizedTest
    @CsvSource({"1, 200, 2.5", "30, 20, 4.5", "300, 2, 12"})
    void scatteredCellsCostAFewTimesTheirSize(int checkpoints, int cells, double bound) {
        String column = "e fixed_size_list:float:128";
        // The 600 cells come just short of what overlays may cover.
        int rows = 625 * Overlay.SPARSENESS;
        create("auto", 1, rows);
        Addresses read = table.addresses();
        Filler filler = table.filler(false);
        table.fill(filler, table.byAddress(column, read, ids(0, rows), FillCostTest::vector));
        List<Long> ids = new ArrayList<>(ids(0, rows));
        Collections.shuffle(ids, new Random(1));
        table.store.reset();

        for (int i = 0; i < checkpoints; i++) {
            List<Long> some = ids.subList(i * cells, (i + 1) * cells);
            assertThat(table.fill(filler, table.byAddress(column, read, some, id -> vector(-id)))
                            .published())
                    .isEqualTo(cells);
        }

        double amplification = table.store.bytesWritten("") / (512.0 * checkpoints * cells);
        System.out.printf("| %d | %d | %.2f |%n", checkpoints, cells, amplification);
        assertThat(amplification).isLessThan(bound);
    }

    @ParameterizedTest
    @ValueSource(strings = {"address", "key"})
    void twoCellsOfALongColumnCostAFewKilobytes(String namedBy) {
        create("auto", 1, 300_000);
        Addresses read = table.addresses();
        List<Long> cells = List.of(17L, 250_000L);
        table.store.reset();

        table.fill(
                table.filler(false),
                namedBy.equals("key")
                        ? table.byKey("c1 int64", cells, id -> -id)
                        : table.byAddress("c1 int64", read, cells, id -> -id));

        System.out.printf("Two cells by %s: %d bytes%n", namedBy, table.store.bytesWritten(""));
        assertThat(table.store.bytesWritten("")).isLessThan(3000);
        assertThat(table.values("c1")).containsEntry(17L, -17L).containsEntry(250_000L, -250_000L);
    }

    /** Whole fragments are written by the writers, and parts of fragments merged by the committer. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void addingAColumnCostsAtMostFifteenBytesOfMetadataAFragment(int everyNthRow) {
        int fragments = 2000;
        create("auto", 1, 2);
        Fragment first = table.manifest().fragment(0);
        table.commit(draft -> ids(1, fragments).forEach(id -> draft.addFragment(first)));
        Map<Long, Long> addresses = new HashMap<>();
        table.manifest()
                .fragments()
                .forEach(fragment ->
                        ids(0, 2).forEach(row -> addresses.put(2 * fragment.id() + row, fragment.rowAddress(row))));
        List<Long> rows = ids(0, 2L * fragments).stream()
                .filter(id -> id % everyNthRow == 0)
                .toList();
        FillPart part = table.byAddress(
                "v string", new Addresses(table.manifest().version(), addresses), rows, id -> Long.toString(id * id));
        table.store.reset();

        assertThat(table.fill(table.filler(false), part).published()).isEqualTo(rows.size());

        double each = (double) (table.store.bytesWritten("") - table.store.bytesWritten("data/")) / fragments;
        System.out.printf("Metadata of a new column: %.1f bytes a fragment%n", each);
        assertThat(each).isLessThanOrEqualTo(15);
    }

    @Test
    void publishingAWholeFragmentReadsItsStagedValuesInLargeWindows() {
        create("flat", 1, ROWS);
        Addresses read = table.addresses();
        FillPart[] parts = LongStream.range(0, 4)
                .mapToObj(writer -> table.byAddress(
                        "e fixed_size_list:float:128",
                        read,
                        ids(0, ROWS).stream().filter(id -> id % 4 == writer).toList(),
                        FillCostTest::vector))
                .toArray(FillPart[]::new);

        assertThat(table.fill(table.filler(false), parts).published()).isEqualTo(ROWS);

        assertThat(table.store.keys(Request.Kind.GET, Staging.DIRECTORY))
                .hasSizeBetween(parts.length, 10 * parts.length);
    }

    @Test
    void publishingTakesFarLessMemoryThanTheColumn() {
        String column = "b binary";
        create("flat", 1, ROWS);
        Addresses read = table.addresses();
        List<Long> ids = new ArrayList<>(ids(0, ROWS));
        Collections.shuffle(ids, new Random(1));
        FillPart[] parts = new FillPart[40];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = table.byAddress(column, read, ids.subList(500 * i, 500 * (i + 1)), FillCostTest::noise);
        }

        try (BufferAllocator limited = table.allocator.newChildAllocator("publish", 0, 40 << 20)) {
            table.fill(table.filler(false, limited), parts);
        }

        assertThat(columnBytes("b")).isGreaterThan(120 << 20);
        for (long id : List.of(0L, 777L, 12_345L, ROWS - 1L)) {
            assertThat(table.stock.query("id = " + id, "b").get(0).get(0)).isEqualTo(noise(id));
        }
    }

    private long columnBytes(String column) {
        Manifest manifest = table.manifest();
        return table.other
                .context()
                .resolver(manifest, manifest.schema().select(List.of(column)))
                .filesOf(manifest.fragment(0))
                .get(0)
                .sizeBytes();
    }

    private static List<Float> vector(long id) {
        SplittableRandom random = new SplittableRandom(id);
        List<Float> values = new ArrayList<>(128);
        while (values.size() < 128) {
            values.add(random.nextFloat());
        }
        return values;
    }

    private static byte[] noise(long id) {
        byte[] bytes = new byte[6500];
        new SplittableRandom(id).nextBytes(bytes);
        return bytes;
    }
}
