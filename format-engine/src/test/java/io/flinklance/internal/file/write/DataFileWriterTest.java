package io.flinklance.internal.file.write;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.Limits;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Schemas;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Bad input, memory, and the life of a file. */
class DataFileWriterTest {
    private static final FileWriteOptions DEFAULTS = FileWriteOptions.defaults(FileVersion.V2_2);

    private final BufferAllocator allocator = Allocators.create();

    @TempDir
    Path directory;

    @AfterEach
    void everyBufferIsFreed() {
        allocator.close();
    }

    private DataFileWriter writer(LanceSchema schema, FileWriteOptions options) {
        return DataFileWriter.create(TestFile.store(directory), "f.lance", schema, options, allocator);
    }

    private void write(LanceSchema schema, FileVersion version, LanceSchema given, Object value) {
        try (DataFileWriter writer = writer(schema, FileWriteOptions.defaults(version));
                VectorSchemaRoot batch =
                        ArrowAssert.batch(allocator, given, List.of(Collections.singletonList(value)))) {
            writer.write(batch);
            writer.finish();
        }
    }

    private void assertRefused(LanceSchema schema, FileVersion version, Object value, String... message) {
        assertThatThrownBy(() -> write(schema, version, schema, value))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessageContainingAll(message);
        assertThat(directory).isEmptyDirectory();
    }

    private static LanceSchema marked(String column, String key, String value) {
        return new LanceSchema(List.of(Schemas.field(column).withMetadata("lance-encoding:" + key, value)));
    }

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void aNullInANotNullColumnNamesIt(FileVersion version) {
        assertRefused(Schemas.parse("id int64 not null"), version, null, "'id' is NOT NULL");
        assertRefused(Schemas.parse("tags list<string> not null"), version, null, "'tags' is NOT NULL");
        assertRefused(Schemas.parse("tags list<string not null>"), version, row("a", null), "'tags.item' is NOT NULL");
        assertRefused(Schemas.parse("p struct<x int32, y int32 not null>"), version, row(1, null), "'p.y' is NOT NULL");
    }

    @Test
    void nullsThatTheFileCannotHoldAreRefused() {
        assertRefused(Schemas.parse("p struct<x int32>"), FileVersion.V2_0, null, "'p'", "null struct", "2.1");
        assertRefused(
                marked("p struct<x int32, y int32>", "packed", "true"),
                FileVersion.V2_2,
                row(1, null),
                "'p.y'",
                "packed");
    }

    @Test
    void textThatIsNotJsonNamesTheColumn() {
        for (String text : List.of("{\"a\":", "", "1 2", "1e999")) {
            assertRefused(Schemas.parse("doc json"), FileVersion.V2_2, text, "'doc' holds JSON");
        }
    }

    @Test
    void deepAndLongJsonReadsBack() {
        LanceSchema schema = Schemas.parse("doc json");
        List<List<Object>> rows =
                List.of(row("[".repeat(1000) + "]".repeat(1000)), row('"' + "a".repeat(21_000_000) + '"'));
        try (VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, rows)) {
            TestFile.write(directory, schema, DEFAULTS, batch, rows::size);
        }
        try (LanceTable table = LanceTable.open(directory.toString());
                RowBatches scan = table.latest().scan()) {
            ArrowAssert.assertSameRows(ArrowAssert.rows(scan), rows);
        }
    }

    @ParameterizedTest
    @CsvSource({"V2_0, 9000", "V2_1, 4096", "V2_2, 8192", "V2_2, 9000"})
    void wideFixedSizeBinariesAreWrittenWhole(FileVersion version, int width) {
        LanceSchema schema = Schemas.parse("c fixed_size_binary:" + width);
        byte[] value = new byte[width];
        new Random(1).nextBytes(value);
        try (VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, List.of(row(value), row(new byte[width])))) {
            TestFile file = TestFile.write(directory, schema, FileWriteOptions.defaults(version), batch, () -> 2);
            ArrowAssert.assertSameRows(file.readByLance(0, 2, 1024), batch);
        }
    }

    @Test
    void aBlobPastTheLimitIsRefused() {
        LanceSchema schema = marked("c large_binary", "blob", "true");
        try (DataFileWriter writer = writer(schema, FileWriteOptions.defaults(FileVersion.V2_1));
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, List.of(row(new byte[1])))) {
            batch.getVector(0).getOffsetBuffer().setLong(Long.BYTES, Limits.MAX_VALUE_BYTES + 1L);
            assertThatThrownBy(() -> writer.write(batch))
                    .isInstanceOf(UnsupportedFeatureException.class)
                    .hasMessageContainingAll("'c'", "limit");
        }
    }

    @Test
    void lanceReadsAHugeValueBesideEmptyListsInANullableStruct() {
        LanceSchema schema = Schemas.parse("s struct<lists list<list<binary not null>>>");
        byte[] huge = new byte[100_000];
        new Random(1).nextBytes(huge);
        List<List<Object>> rows = List.of(
                row((Object) row((Object) row(List.of(), List.of(huge), List.of(), List.of(new byte[3], huge)))),
                Collections.singletonList(null),
                row((Object) row((Object) row(null, List.of(huge)))));
        try (VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, rows)) {
            TestFile file =
                    TestFile.write(directory, schema, FileWriteOptions.defaults(FileVersion.V2_1), batch, rows::size);
            ArrowAssert.assertSameRows(file.readByLance(0, rows.size(), 1024), batch);
        }
    }

    @Test
    void aVectorOfTheWrongLengthOrTypeNamesTheColumn() {
        LanceSchema schema = Schemas.parse("v fixed_size_list:float:3");
        assertThatThrownBy(
                        () -> write(schema, FileVersion.V2_2, Schemas.parse("v fixed_size_list:float:2"), row(1f, 2f)))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessage("Column 'v' holds vectors of length 3 but was given length 2.");
        assertThatThrownBy(
                        () -> write(schema, FileVersion.V2_2, Schemas.parse("v fixed_size_list:int32:3"), row(1, 2, 3)))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessageContaining("'v.item' is a float");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            c map<string, int32>                  |        | V2_1 | needs file version 2.2
            c fixed_size_list:struct:2<struct<a int32>> | | V2_0 | needs file version 2.2
            c list<fixed_size_list:struct:2<struct<a int32>>> | | V2_2 | lists of variable length
            c fixed_size_list:string:2            |        | V2_2 | list of variable length
            c fixed_size_list:float:0             |        | V2_2 | size of 0
            c struct<a int32, b string>           | packed | V2_1 | needs file version 2.2
            c struct<a bool>                      | packed | V2_2 | cannot pack
            c struct<a list<int32>>               | packed | V2_2 | cannot pack
            c large_binary                        | blob   | V2_2 | lance.blob.v2
            c dict:bool:int8:false                |        | V2_2 | decoded values
            """)
    void typesThatAVersionCannotHoldAreRefusedWithTheWayOut(
            String column, String mark, FileVersion version, String wayOut) {
        LanceSchema schema = mark == null ? Schemas.parse(column) : marked(column, mark, "true");
        assertThatThrownBy(() -> writer(schema, FileWriteOptions.defaults(version)))
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContainingAll("Column 'c", wayOut);
        assertThat(directory).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({
        "compression, snappy",
        "bss, maybe",
        "structural-encoding, sparse",
        "minichunk-size, 0",
        "rle-threshold, half"
    })
    void badMetadataNamesTheColumnAndTheKey(String key, String value) {
        assertRefused(marked("c int32", key, value), FileVersion.V2_2, 1, "'c'", key, value, "Use ");
    }

    @Test
    void badOptionsAreRefused() {
        assertThatThrownBy(() -> DEFAULTS.withCompression("gzip", null)).hasMessageContainingAll("gzip", "lz4 or zstd");
        assertThatThrownBy(() -> DEFAULTS.withCompression("zstd", 23)).hasMessageContaining("1 to 22");
        assertThatThrownBy(() -> DEFAULTS.withMemoryBudget(0)).hasMessageContaining("above 0");
    }

    @Test
    void aFileThatHasFailedCannotBeFinished() {
        LanceSchema schema = Schemas.parse("a int32, b int32 not null");
        try (DataFileWriter writer = writer(schema, DEFAULTS);
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, List.of(row(1, null)))) {
            assertThatThrownBy(() -> writer.write(batch)).isInstanceOf(SchemaMismatchException.class);
            assertThatThrownBy(writer::finish).isInstanceOf(IllegalStateException.class);
        }
        assertThat(directory).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({"5000, int64, 16", "2, fixed_size_list:float:1536, 60"})
    void bufferedPagesStayWithinTheBudget(int columns, String type, int batchRows) {
        long budget = 4 << 20;
        LanceSchema schema = Schemas.parse(
                IntStream.range(0, columns).mapToObj(i -> "c" + i + " " + type).collect(Collectors.joining(",")));
        Object value = columns == 2 ? Collections.nCopies(1536, 0.5f) : 1;
        List<List<Object>> rows = Collections.nCopies(batchRows, Collections.nCopies(columns, value));
        try (DataFileWriter writer = writer(schema, DEFAULTS.withMemoryBudget(budget));
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, rows)) {
            long peak = 0;
            for (int i = 0; i < 25; i++) {
                writer.write(batch);
                peak = Math.max(peak, writer.heapBytes());
            }
            assertThat(peak).isBetween(budget / 4, budget);
            assertThat(writer.finish().rowCount()).isEqualTo(25L * batchRows);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"binary", "list<binary>"})
    void largeValuesAtTheEndOfABatchAreNotAllOnTheHeapAtOnce(String type) {
        LanceSchema schema = Schemas.parse("c " + type);
        List<List<Object>> rows = new ArrayList<>(Collections.nCopies(4096, Collections.singletonList(null)));
        byte[] large = new byte[1 << 20];
        rows.addAll(Collections.nCopies(96, List.of(type.equals("binary") ? large : List.of(large))));
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (DataFileWriter writer = writer(schema, DEFAULTS);
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, rows)) {
            long before = threads.getCurrentThreadAllocatedBytes();
            writer.write(batch);

            assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(60 << 20);
            assertThat(writer.finish().rowCount()).isEqualTo(rows.size());
        }
    }

    @Test
    void mostOfTheBudgetGoesToValuesSoThatAWideFileHasFewPages() {
        int columns = 100;
        long budget = 8 << 20;
        LanceSchema schema = Schemas.parse(
                IntStream.range(0, columns).mapToObj(i -> "c" + i + " int64").collect(Collectors.joining(",")));
        try (DataFileWriter writer = writer(schema, DEFAULTS.withMemoryBudget(budget));
                VectorSchemaRoot batch = ArrowAssert.batch(
                        allocator, schema, Collections.nCopies(256, Collections.nCopies(columns, 1L)))) {
            long mostBuffered = 0;
            for (int i = 0; i < 40; i++) {
                writer.write(batch);
                mostBuffered = Math.max(mostBuffered, writer.estimatedSize());
                assertThat(writer.heapBytes()).isLessThanOrEqualTo(budget);
            }
            assertThat(mostBuffered).isGreaterThan(budget * 2 / 3);
        }
    }

    @Test
    void aFewColumnsKeepTheirBuffersFromPageToPage() {
        LanceSchema schema = Schemas.parse("id int64, kind string, score double");
        try (DataFileWriter writer = writer(schema, DEFAULTS.withMemoryBudget(32 << 20));
                VectorSchemaRoot batch =
                        ArrowAssert.batch(allocator, schema, Collections.nCopies(8000, row(1, "ab", 0.5)))) {
            List<Long> heap = new ArrayList<>();
            for (int i = 0; i < 200; i++) {
                writer.write(batch);
                heap.add(writer.heapBytes());
            }
            assertThat(heap).isSorted();
        }
    }

    @Test
    void aSmallFileOfManyColumnsTakesLittleMemoryAndRoom() {
        int columns = 20_000;
        LanceSchema schema = Schemas.parse(
                IntStream.range(0, columns).mapToObj(i -> "c" + i + " int32").collect(Collectors.joining(",")));
        try (DataFileWriter writer = writer(schema, DEFAULTS);
                VectorSchemaRoot batch =
                        ArrowAssert.batch(allocator, schema, List.of(Collections.nCopies(columns, 1)))) {
            writer.write(batch);
            assertThat(writer.heapBytes()).isLessThan(16L * columns);
            assertThat(writer.finish().sizeBytes()).isLessThan(160L * columns);
        }
    }
}
