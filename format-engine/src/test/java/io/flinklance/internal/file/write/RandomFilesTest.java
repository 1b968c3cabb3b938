package io.flinklance.internal.file.write;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.file.read.ColumnReader;
import io.flinklance.internal.file.read.DataFileReader;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.RandomData;
import io.flinklance.testing.StockLance;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.opentest4j.TestAbortedException;

/** Random nested schemas and rows go both ways between us and lance-core. */
class RandomFilesTest {
    private static final long FIRST_SEED = Long.getLong("seed", 1);
    private static final int CASES = Integer.getInteger("cases", 30);

    @TempDir
    Path directory;

    private record Written(TestFile file, List<List<Object>> rows) {}

    private static Written writeRandom(RandomData data, FileVersion version, Path table) {
        LanceSchema schema = data.withEncodingRequests(data.schema(2, 3));
        FileWriteOptions options = FileWriteOptions.defaults(version)
                .withMemoryBudget(data.pick(List.of(4L << 10, 64L << 10, 64L << 20)))
                .withCompression(data.pick(List.of("none", "none", "none", "lz4", "zstd")), null);
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = randomBatch(data, schema, allocator)) {
            int largestPiece = data.pick(List.of(7, 500, 10_000));
            TestFile file = TestFile.write(
                    table, schema, options, batch, () -> 1 + data.random().nextInt(largestPiece));
            return new Written(file, ArrowAssert.rows(batch));
        }
    }

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void lanceReadsWhatWeWrite(FileVersion version) {
        forEachSeed(version, (data, table) -> {
            Written written = writeRandom(data, version, table);
            forSomeRanges(data, written.rows().size(), (from, to) -> {
                List<List<Object>> expected = written.rows().subList(from, to);
                ArrowAssert.assertSameRows(
                        written.file().readByLance(from, to, data.pick(List.of(37, 1024, 10_000))), expected);
                ArrowAssert.assertSameRows(readByUs(table, from, to), expected);
            });
        });
    }

    @FullSuite
    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void lanceDbReadsWhatWeWrite(FileVersion version) {

        forEachSeed(version, (data, table) -> {
            Written written = writeRandom(data, version, table);

            for (LanceDb lance : LanceDb.values()) {
                ArrowAssert.assertSameRows(lance.at(table).rows(), written.rows());
            }
        });
    }

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void weReadWhatLanceWrites(FileVersion version) {
        forEachSeed(version, (data, table) -> {
            LanceSchema drawn = data.schema(2, 3);
            LanceSchema schema = drawn.withFields(
                    drawn.fields().stream().map(field -> relaxed(field, false)).toList());
            try (BufferAllocator allocator = Allocators.create();
                    VectorSchemaRoot batch = randomBatch(data, schema, allocator)) {
                StockLance.at(table).withFileVersion(version.text()).create(batch);
                List<List<Object>> expected = ArrowAssert.rows(batch);
                forSomeRanges(
                        data,
                        expected.size(),
                        (from, to) ->
                                ArrowAssert.assertSameRows(readByUs(table, from, to), expected.subList(from, to)));
            }
        });
    }

    /** Lance's writer takes the fields of a null struct for nulls of their own. */
    private static LanceField relaxed(LanceField field, boolean inNullableStruct) {
        LanceField own = inNullableStruct ? field.withNullable(true) : field;
        return own.withChildren(field.children().stream()
                .map(child -> relaxed(child, own.isStruct() && own.nullable()))
                .toList());
    }

    private static List<List<Object>> readByUs(Path table, int from, int to) {
        try (BufferAllocator allocator = Allocators.create();
                TableContext context = TableContext.isolated(TestFile.store(table))) {
            Manifest manifest = context.latest();
            DataFile file = manifest.fragments().first().rootFiles().get(0);
            List<List<Object>> columns = new ArrayList<>();
            try (DataFileReader reader =
                    DataFileReader.open(context.store(), file.key(), 0, new BatchMemory(allocator))) {
                for (LanceField field : manifest.schema().fields()) {
                    try (ColumnReader column = reader.column(field, file.layout()::columnOf);
                            FieldVector vector = column.read(from, to - from)) {
                        columns.add(ArrowAssert.values(vector));
                    }
                }
            }
            return IntStream.range(0, to - from)
                    .mapToObj(row ->
                            columns.stream().map(values -> values.get(row)).toList())
                    .toList();
        }
    }

    private static VectorSchemaRoot randomBatch(RandomData data, LanceSchema schema, BufferAllocator allocator) {
        return ArrowAssert.batch(allocator, schema, data.rows(schema, data.pick(List.of(1, 5, 130, 1024, 1500, 5000))));
    }

    private static void forSomeRanges(RandomData data, int rows, BiConsumer<Integer, Integer> check) {
        check.accept(0, rows);
        for (int i = 0; i < 2; i++) {
            int from = data.random().nextInt(rows);
            check.accept(from, from + 1 + data.random().nextInt(Math.min(rows - from, i == 0 ? 20 : rows)));
        }
    }

    private interface Property {
        void accept(RandomData data, Path table) throws Exception;
    }

    private void forEachSeed(FileVersion version, Property property) {
        for (long seed = FIRST_SEED; seed < FIRST_SEED + CASES; seed++) {
            try {
                property.accept(new RandomData(seed, version), directory.resolve(seed + ".lance"));
            } catch (TestAbortedException skipped) {
                throw skipped;
            } catch (AssertionError | Exception e) {
                throw new AssertionError("Fails with -Dseed=" + seed + " -Dcases=1: " + e.getMessage(), e);
            }
        }
    }
}
