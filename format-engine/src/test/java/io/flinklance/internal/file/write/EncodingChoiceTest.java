package io.flinklance.internal.file.write;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.file.write.layout.DictionaryFullException;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Schemas;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each shape of data gets the encoding that suits it, and Lance reads it back. */
class EncodingChoiceTest {
    private static final int ROWS = 3000;
    private static final String SENTENCE = "every checkpoint of the stream becomes a version of the table ";

    @TempDir
    Path directory;

    private static Arguments choice(String type, String metadata, IntFunction<Object> values, String expected) {
        return arguments(type, metadata, values, expected);
    }

    private static long noise(int row) {
        return new SplittableRandom(row).nextLong();
    }

    private static String text(int row) {
        return SENTENCE.substring(row % 30) + row;
    }

    private static List<Float> vector(int row, int size) {
        return Collections.nCopies(size, (float) row);
    }

    static Stream<Arguments> choices() {
        return Stream.of(
                choice("int64", "", EncodingChoiceTest::noise, "mini_block { values { flat { bits: 64"),
                choice("int64", "", row -> row, "values { inline_bitpacking"),
                choice("int32", "", row -> -row / 100, "values { run_length"),
                choice("int32", "rle-threshold=0", row -> -row / 100, "values { flat"),
                choice("int64", "compression=none", row -> row, "values { flat"),
                choice("int64", "", row -> 7, "constant { layers: VALID_ITEM inline_value"),
                choice("string", "", row -> "same", "constant { layers: VALID_ITEM }"),
                choice("string", "", row -> null, "constant { layers: NULLABLE_ITEM }"),
                choice("double", "", row -> row % 7 / 3.0, "dictionary_size: 7"),
                choice("string", "", row -> text(row % 20), "dictionary { general { compression { scheme: LZ4"),
                choice(
                        "string",
                        "dict-values-compression=zstd",
                        row -> text(row % 20),
                        "dictionary { general { compression { scheme: ZSTD"),
                choice("string", "dict-divisor=1000", row -> text(row % 20), "values { fsst"),
                choice("string", "", EncodingChoiceTest::text, "mini_block { values { fsst"),
                choice("string", "compression=fsst", row -> "k" + row % 9, "values { fsst"),
                choice("string", "compression=lz4", EncodingChoiceTest::text, "scheme: LZ4 } values { variable"),
                choice(
                        "string",
                        "compression=zstd compression-level=9",
                        EncodingChoiceTest::text,
                        "ZSTD level: 9 } values { variable"),
                choice("int64", "compression=zstd", row -> 1_700_000_000_000L + row * 7L, "values { byte_stream_split"),
                choice("int32", "compression=zstd bss=off", row -> -1 - row % 50, "ZSTD } values { flat"),
                choice("int32", "compression=lz4 bss=on", row -> row, "LZ4 } values { byte_stream_split"),
                choice("string", "", row -> text(row).repeat(10), "full_zip { length_bits: 32"),
                choice(
                        "string",
                        "",
                        row -> row == 0 ? SENTENCE.repeat(90_000) : "" + row,
                        "full_zip { length_bits: 32 level_count: 1024 value_count: 1024 values { general"),
                choice(
                        "string",
                        "structural-encoding=miniblock",
                        row -> text(row).repeat(10),
                        "mini_block"),
                choice("int32", "structural-encoding=fullzip", row -> row, "full_zip { value_bits: 32"),
                choice("fixed_size_list:float:4", "", row -> vector(row, 4), "mini_block { values { fixed_size_list"),
                choice("fixed_size_list:float:64", "", row -> vector(row, 64), "full_zip { value_bits: 2048"),
                choice(
                        "struct<a int32, b double>",
                        "packed=true",
                        row -> row(row, 0.5),
                        "packed_struct { child_bits: 32"),
                choice("struct<a int32, b string>", "packed=true", row -> row(row, "b"), "variable_packed_struct"),
                choice("dict:string:int8:false", "", row -> "k" + row % 128, "dictionary_size: 128"));
    }

    @ParameterizedTest(name = "{0} {1}: {3}")
    @MethodSource("choices")
    void choosesFromValuesAndMetadata(String type, String metadata, IntFunction<Object> values, String expected)
            throws IOException {
        LanceField field = Schemas.field("c " + type);
        for (String entry : metadata.isEmpty() ? new String[0] : metadata.split(" ")) {
            field = field.withMetadata("lance-encoding:" + entry.split("=")[0], entry.split("=")[1]);
        }
        TestFile file = written(field, FileWriteOptions.defaults(FileVersion.V2_2), ROWS, values);
        assertThat(TestFile.describe(file.pages(0).get(0))).contains(expected);
    }

    @ParameterizedTest
    @CsvSource({"V2_0, scheme: \"zstd\"", "V2_1, scheme: ZSTD", "V2_2, scheme: ZSTD"})
    void theOptionCompressesColumnsThatDoNotSayOtherwise(FileVersion version, String expected) throws IOException {
        FileWriteOptions options = FileWriteOptions.defaults(version).withCompression("zstd", null);
        LanceField field = Schemas.field("c string");
        assertThat(TestFile.describe(written(field, options, ROWS, EncodingChoiceTest::text)
                        .pages(0)
                        .get(0)))
                .contains(expected);

        LanceField plain = field.withMetadata("lance-encoding:compression", "none");
        assertThat(TestFile.describe(written(plain, options, ROWS, EncodingChoiceTest::text)
                        .pages(0)
                        .get(0)))
                .doesNotContain(expected);
    }

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void longRunsOfNullVectorsTakeNoRoom(FileVersion version) throws IOException {
        TestFile file = written(
                Schemas.field("c fixed_size_list:float:128"),
                FileWriteOptions.defaults(version),
                5000,
                row -> row % 1000 < 10 ? vector(row, 128) : null);
        assertThat(Files.size(file.file())).isLessThan(2 * 50 * 128 * Float.BYTES);
    }

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void largeRunsOfVectorsMixWithNullsAndNullItems(FileVersion version) throws IOException {
        List<Object> withNullItem = new ArrayList<>(vector(1, 256));
        withNullItem.set(5, null);
        TestFile file = written(
                Schemas.field("c fixed_size_list:float:256"),
                FileWriteOptions.defaults(version),
                3100,
                row -> row == 1030 ? null : row == 2500 ? withNullItem : vector(row, 256));
        assertThat(file.pages(0)).hasSizeGreaterThan(2);
    }

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void aFileRefusesMoreValuesThanADictionaryColumnCanNumber(FileVersion version) {
        assertThatThrownBy(() -> write(
                        Schemas.field("c dict:string:int8:false"),
                        FileWriteOptions.defaults(version),
                        400,
                        row -> row % 50 == 0 ? null : "k" + row))
                .isInstanceOf(DictionaryFullException.class);
    }

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void moreEmptyListsInARowThanAChunkCanCount(FileVersion version) {
        written(
                Schemas.field("c list<bool>"),
                FileWriteOptions.defaults(version),
                140_001,
                row -> row % 70_000 == 0 ? List.of(true) : List.of());
    }

    @ParameterizedTest
    @EnumSource(names = {"V2_1", "V2_2"})
    void largeValuesInAListInANullableStruct(FileVersion version) {
        written(
                Schemas.field("c struct<items list<binary>>"),
                FileWriteOptions.defaults(version),
                12,
                row -> switch (row % 4) {
                    case 0 -> null;
                    case 1 -> row(List.of());
                    default -> row(row(SENTENCE.repeat(600 + row), null));
                });
    }

    @ParameterizedTest
    @EnumSource(FileVersion.class)
    void listsOfLargeValuesWithNullsOnlyOnSomePages(FileVersion version) {
        written(
                Schemas.field("c list<fixed_size_list:float:64>"),
                FileWriteOptions.defaults(version).withMemoryBudget(64 << 10),
                300,
                row -> row(vector(row, 64), row == 150 ? null : vector(1, 64)));
    }

    @Test
    void aFixedSizeListOfStructsOverSeveralPages() throws IOException {
        LanceField item = Schemas.field("item struct<a int32, b string>");
        LanceField field = LanceField.of(9, "c", "fixed_size_list:struct:2", true, item);
        TestFile file = written(
                field,
                FileWriteOptions.defaults(FileVersion.V2_2).withMemoryBudget(8192),
                2000,
                row -> row % 700 == 3 ? null : row(row(row, null), row % 900 == 0 ? null : row(1, "b" + row)));
        assertThat(file.pages(0)).hasSizeGreaterThan(1);
    }

    @Test
    void jsonIsStoredAsLanceStoresIt() throws IOException {
        List<String> documents = List.of(
                "{\"z\": [1, -1, 0, 300, -40000, 5000000000, 18446744073709551615], \"é\": {}, \"a\": 1, \"a\": 2.5}",
                "\"te\\nxt\"",
                " null",
                "[[], true, false]");
        Map<String, String> extension = Map.of(LanceField.EXTENSION_NAME, "arrow.json");
        LanceField field = LanceField.fromArrow(
                new Field("c", new FieldType(true, ArrowType.Utf8.INSTANCE, null, extension), null), () -> 0);
        TestFile file = write(field, FileWriteOptions.defaults(FileVersion.V2_2), 4, documents::get);
        assertThat(file.readByLance(0, 4, 4))
                .containsExactly(
                        row("{\"a\":2.5,\"z\":[1,-1,0,300,-40000,5000000000,18446744073709551615],\"é\":{}}"),
                        row("\"te\\nxt\""),
                        row("null"),
                        row("[[],true,false]"));
    }

    /** Writes one column and checks that Lance reads it back. */
    private TestFile written(LanceField field, FileWriteOptions options, int rows, IntFunction<Object> values) {
        return withBatch(field, rows, values, batch -> {
            TestFile file = write(field, options, batch);
            ArrowAssert.assertSameRows(file.readByLance(0, rows, 1000), batch);
            return file;
        });
    }

    private TestFile write(LanceField field, FileWriteOptions options, int rows, IntFunction<Object> values) {
        return withBatch(field, rows, values, batch -> write(field, options, batch));
    }

    private TestFile write(LanceField field, FileWriteOptions options, VectorSchemaRoot batch) {
        return TestFile.write(
                directory.resolve(UUID.randomUUID() + ".lance"),
                new LanceSchema(List.of(field)),
                options,
                batch,
                () -> 1024);
    }

    private static TestFile withBatch(
            LanceField field, int rows, IntFunction<Object> values, Function<VectorSchemaRoot, TestFile> action) {
        List<List<Object>> all = IntStream.range(0, rows)
                .mapToObj(row -> Collections.singletonList(values.apply(row)))
                .toList();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, new LanceSchema(List.of(field)), all)) {
            return action.apply(batch);
        }
    }
}
