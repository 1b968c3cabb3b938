package io.flinklance.internal.file.read;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LanceDb;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Columns at the edges of Lance 12's choices of encoding, which random data seldom reaches. */
@FullSuite
class AwkwardShapesTest {
    private static final LanceField ITEM = LanceField.of(1, "item", "int32", true);

    @TempDir
    Path directory;

    private final Map<String, List<List<Object>>> inputs = new TreeMap<>();

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1", "2.2"})
    void readAsWritten(String version) throws Exception {
        plain("no_children", "struct", 10, i -> Map.of());
        plain(
                "null_type_child",
                "struct",
                3000,
                i -> Arrays.asList(null, i),
                LanceField.of(1, "a", "null", true),
                LanceField.of(2, "b", "int32", true));
        plain("true_or_null", "bool", 3000, i -> i % 7 == 0 ? null : true);
        plain("empty_or_null", "string", 3000, i -> i % 2 == 0 ? null : "");
        plain("long_constant", "large_string", 100, i -> "q".repeat(5000));
        plain("only_null_items", "fixed_size_list:float:100", 100, i -> Collections.nCopies(100, null));
        plain(
                "wide_booleans",
                "fixed_size_list:bool:4096",
                20,
                i -> i % 3 == 0 ? null : list(4096, k -> (k + i) % 3 == 0));
        plain(
                "matrix_with_nulls",
                "fixed_size_list:fixed_size_list:float:40:3",
                100,
                i -> list(3, k -> k == i % 5 ? null : list(40, j -> j == i % 40 ? null : (float) j)));
        plain(
                "sparse_lists",
                "list",
                100_000,
                i -> i % 40_000 == 5 ? List.of(1, i) : i % 3 == 0 ? null : List.of(),
                ITEM);
        plain(
                "sparse_booleans",
                "list",
                1,
                i -> list(70_000, k -> k == 69_999 ? Arrays.asList(true, false, null, true) : List.of()),
                LanceField.of(1, "item", "list", true, LanceField.of(2, "item", "bool", true)));
        plain("one_long_list", "list", 4, i -> list(i == 1 ? 100_000 : 2, k -> k % 11 == 0 ? null : k), ITEM);
        plain("large_dictionary", "string", 100_000, i -> "value-" + i * 7919L % 15_000);
        plain("long_runs", "int16", 150_000, i -> (short) (i / 70_000));
        dictionary("one_item", i -> 1);
        dictionary("one_item_or_null", i -> i % 3 == 0 ? null : 1);
        dictionary("no_item", i -> null);
        dictionary("null_among_items", i -> i % 3);
        LanceDb.LANCE12.createTables(directory, version);

        for (Map.Entry<String, List<List<Object>>> input : inputs.entrySet()) {
            Path path = directory.resolve(input.getKey() + ".lance");

            try (LanceTable table = LanceTable.open(path.toString());
                    RowBatches scan = table.latest().scan()) {
                ArrowAssert.assertSameRows(ArrowAssert.rows(scan), input.getValue());
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError(input.getKey(), e);
            }
        }
    }

    private static List<Object> list(int size, IntFunction<Object> item) {
        return IntStream.range(0, size).mapToObj(item).toList();
    }

    private void plain(String name, String type, int rows, IntFunction<Object> value, LanceField... children)
            throws IOException {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch =
                        column(LanceField.of(0, "c", type, true, children).toWritableArrow(), rows, value, allocator)) {
            save(name, batch, null);
        }
    }

    private void dictionary(String name, IntFunction<Object> index) throws IOException {
        ArrowType.Int int32 = new ArrowType.Int(32, true);
        DictionaryEncoding encoding = new DictionaryEncoding(0, false, int32);
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot items = column(
                        Field.nullable("items", ArrowType.Utf8.INSTANCE),
                        3,
                        i -> i == 2 ? null : "item " + i,
                        allocator);
                VectorSchemaRoot batch = column(
                        new Field("c", new FieldType(true, int32, encoding), List.of()), 3000, index, allocator)) {
            save(
                    name,
                    batch,
                    new DictionaryProvider.MapDictionaryProvider(new Dictionary(items.getVector(0), encoding)));
        }
    }

    private static VectorSchemaRoot column(
            Field field, int rows, IntFunction<Object> value, BufferAllocator allocator) {
        List<List<Object>> values = IntStream.range(0, rows)
                .mapToObj(value)
                .map(Collections::singletonList)
                .toList();
        return ArrowAssert.batch(allocator, new Schema(List.of(field)), values);
    }

    private void save(String name, VectorSchemaRoot batch, DictionaryProvider dictionaries) throws IOException {
        Path file = directory.resolve(name + ".arrow");
        ArrowFiles.write(file, batch, dictionaries);
        inputs.put(name, ArrowFiles.rows(file));
    }
}
