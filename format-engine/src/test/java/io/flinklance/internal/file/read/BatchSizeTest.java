package io.flinklance.internal.file.read;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.sun.management.ThreadMXBean;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowValues;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each table has small rows, then 48 MiB or more in a few rows, then small rows again. */
class BatchSizeTest {
    private static final int MIB = 1 << 20;
    private static final long MOST_NATIVE_BYTES = 32 * MIB;
    private static final int SMALL_ROWS = 1500;

    // Error Prone cannot see that the values and functions never change.
    @SuppressWarnings("ImmutableEnumChecker")
    enum Shape {
        COMPRESSIBLE("string", "", "short", 48, i -> text(i, MIB)),
        ZSTD("string", "compression=zstd", "short", 48, i -> text(i, MIB)),
        LZ4("string", "compression=lz4", "short", 48, i -> text(i, MIB)),
        FSST("string", "compression=fsst", "short", 2400, i -> text(i, 20_000)),
        PLAIN("binary", "compression=none", null, 2400, i -> noise(i, 20_000)),
        REPEATED("string", "", "short", 2400, i -> text(i % 2, 20_000)),
        CONSTANT("string", "", text(0, MIB), 0, i -> null),
        MINI_BLOCK("string", "structural-encoding=miniblock compression=zstd", "", 6000, i -> text(i, 8000)),
        RUNS("list<int64>", "", List.of(), 96, i -> Collections.nCopies(65_536, (long) i)),
        DICTIONARY_ITEMS("list<string>", "", List.of("a"), 48, i -> Collections.nCopies(5000, text(i % 2, 200))),
        NESTED(
                "struct<n int32, parts list<string>>",
                "",
                Map.of("n", 0, "parts", List.of()),
                48,
                i -> Map.of("n", i, "parts", List.of(text(i, MIB / 2), text(-i, MIB / 2)))),
        NULL_VECTORS("fixed_size_list:float:65536", "", null, 0, i -> null),
        BLOB("large_binary", "blob=true", ByteString.copyFromUtf8("x"), 24, i -> noise(i, 2 * MIB));

        private final String type;
        private final String settings;
        private final Object small;
        private final int largeRows;
        private final IntFunction<Object> large;

        Shape(String type, String settings, Object small, int largeRows, IntFunction<Object> large) {
            this.type = type;
            this.settings = settings;
            this.small = small;
            this.largeRows = largeRows;
            this.large = large;
        }

        LanceSchema schema() {
            LanceField field = Schemas.field("c " + type);
            for (String setting : settings.isEmpty() ? new String[0] : settings.split(" ", -1)) {
                String[] parts = setting.split("=", -1);
                field = field.withMetadata("lance-encoding:" + parts[0], parts[1]);
            }
            return new LanceSchema(List.of(field));
        }

        /** A shape without large rows has rows that all decode to much and are stored in little. */
        List<List<Object>> rows() {
            List<List<Object>> rows = new ArrayList<>(
                    Collections.nCopies(largeRows == 0 ? 100 : SMALL_ROWS, Collections.singletonList(small)));
            IntStream.range(0, largeRows).forEach(i -> rows.add(Collections.singletonList(large.apply(i))));
            rows.addAll(Collections.nCopies(40, Collections.singletonList(small)));
            return rows;
        }
    }

    @TempDir
    Path directory;

    static Stream<Arguments> everyShapeAndWriter() {
        return Stream.of(Shape.values())
                .flatMap(shape -> Stream.of("2.0", shape == Shape.BLOB ? "2.1" : "2.2")
                        .flatMap(version -> Stream.of(
                                Arguments.of(shape, version, "ours"), Arguments.of(shape, version, "Lance"))));
    }

    @FullSuite
    @ParameterizedTest
    @MethodSource("everyShapeAndWriter")
    void noEncodingMakesALargeBatch(Shape shape, String version, String writer) {
        List<List<Object>> rows = shape.rows();
        write(shape.schema(), rows, version, writer);

        assertThat(peakBytesOfScan(rows)).isLessThan(MOST_NATIVE_BYTES);
    }

    @ParameterizedTest
    @CsvSource({"COMPRESSIBLE, 2.2, ours", "ZSTD, 2.0, Lance", "DICTIONARY_ITEMS, 2.2, ours", "PLAIN, 2.0, ours"})
    void largeValuesAfterSmallOnesComeInSmallBatches(Shape shape, String version, String writer) {
        noEncodingMakesALargeBatch(shape, version, writer);
    }

    /** A batch that is given up has fetched bytes that its successors need again. */
    @ParameterizedTest
    @CsvSource({"PLAIN, 2.0", "PLAIN, 2.2", "BLOB, 2.1"})
    void aRemoteStoreIsAskedForLittleMoreThanTheFile(Shape shape, String version) {
        List<List<Object>> rows = shape.rows();
        write(shape.schema(), rows, version, "ours");
        CountingStore remote = new CountingStore(ObjectStores.open(directory.toString(), Map.of())) {
            @Override
            public boolean isRemote() {
                return true;
            }
        };

        assertThat(peakBytesOfScan(Tables.handle(remote), rows)).isLessThan(MOST_NATIVE_BYTES);
        assertThat(remote.bytesRead("data/")).isBetween(45L * MIB, 96L * MIB);
    }

    @Test
    void aWideColumnWithoutAFileComesInSmallBatches() {
        write(Schemas.parse("id int32"), Collections.nCopies(300, row(1)), "2.2", "ours");
        try (LanceTable table = LanceTable.open(directory.toString())) {
            table.addColumns(Schemas.parse("c fixed_size_list:float:262144").toArrow());
        }

        assertThat(peakBytesOfScan(Collections.nCopies(300, Collections.singletonList(null))))
                .isLessThan(MOST_NATIVE_BYTES);
    }

    @ParameterizedTest
    @CsvSource({"COMPRESSIBLE, 2.2", "ZSTD, 2.0"})
    void aValueLargerThanABatchComesAloneAndStaysOffTheHeap(Shape shape, String version) {
        List<List<Object>> rows = List.of(row("a"), row(text(1, 40 * MIB)), row("b"), row("c"));
        write(shape.schema(), rows, version, "ours");
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

        try (LanceTable table = LanceTable.open(directory.toString());
                RowBatches scan = table.latest().scan()) {
            long before = threads.getCurrentThreadAllocatedBytes();
            assertThat(scan.next().getRowCount()).isOne();
            VectorSchemaRoot large = scan.next();

            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(16 * MIB);
            ArrowAssert.assertSameRows(ArrowAssert.rows(large), rows.subList(1, 2));
            assertThat(ArrowAssert.rows(scan)).isEqualTo(rows.subList(2, 4));
        }
    }

    private void write(LanceSchema schema, List<List<Object>> rows, String version, String writer) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema.toWritableArrow(), rows)) {
            if (writer.equals("Lance")) {
                StockLance.at(directory).withFileVersion(version).create(batch);
            } else {
                LanceTable.create(
                                directory.toString(),
                                RowBatches.of(batch),
                                TableOptions.defaults().withFileVersion(version))
                        .close();
            }
        }
    }

    private long peakBytesOfScan(List<List<Object>> expected) {
        return peakBytesOfScan(LanceTable.open(directory.toString()), expected);
    }

    /** Also checks every value of the column c, and closes the table. */
    private static long peakBytesOfScan(LanceTable table, List<List<Object>> expected) {
        int row = 0;
        long peak = 0;
        try (table;
                RowBatches scan = table.latest().scanWithBlobs(List.of("c"))) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                FieldVector column = batch.getVector(0);
                peak = column.getAllocator().getPeakMemoryAllocation();
                for (int i = 0; i < batch.getRowCount(); i++, row++) {
                    assertThat(Collections.singletonList(ArrowValues.get(column, i))
                                    .equals(expected.get(row)))
                            .as("row %d is right", row)
                            .isTrue();
                }
            }
        }
        assertThat(row).isEqualTo(expected.size());
        return peak;
    }

    private static String text(int seed, int length) {
        return String.format("%7d ", seed).repeat(length / 8);
    }

    private static ByteString noise(int seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return ByteString.copyFrom(bytes);
    }
}
