package io.flinklance.testing;

import static io.flinklance.testing.ArrowAssert.row;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.testing.ArrowValues.OddNan;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.dictionary.DictionaryProvider.MapDictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;

/** Tables of one version, which between them have each type and lead Lance to choose each encoding. */
final class TypeCases {
    private static final String ALL = "2.0 2.1 2.2";

    /** Enough for a full block of 1,024 values and a partial one. */
    private static final int ROWS = 1100;

    private TypeCases() {}

    static void define() {
        scalars();
        nested();
        encodings();
        shapes();
        GeneratedCorpus.define("types-dictionary-type", ALL, (lance, target) -> dictionaries(lance));
        GeneratedCorpus.define("types-pages", ALL, (lance, target) -> pages(lance));
        GeneratedCorpus.define("types-fixed-list-of-struct", "2.2", (lance, target) -> fixedListOfStructs(lance));
        GeneratedCorpus.define("types-json", ALL, (lance, target) -> json(lance));
        GeneratedCorpus.define("types-blob", "2.0 2.1", TypeCases::blobs);
        GeneratedCorpus.define("types-blob-v2", "2.2", TypeCases::blobs);
        GeneratedCorpus.define("refuse-legacy", "0.1", (lance, target) -> refused(lance));
        GeneratedCorpus.define("refuse-unstable", "2.3", (lance, target) -> refused(lance));
    }

    private static void define(String name, String fileVersions, int rows, Consumer<SampleColumns> columns) {
        GeneratedCorpus.define("types-" + name, fileVersions, (lance, target) -> {
            SampleColumns input = new SampleColumns(lance.fileVersion(), rows);
            columns.accept(input);
            input.createAndCheck(lance);
        });
    }

    private static void scalars() {
        define(
                "basic",
                ALL,
                7,
                table -> table.add("name string", row -> row == 3 ? null : "name number " + row)
                        .sparse("score double, flag bool, tags list<string>")
                        .dense("vector fixed_size_list:float:4, point struct<x int64, y string>"));
        define(
                "booleans",
                ALL,
                5000,
                table -> table.dense("dense bool")
                        .sparse("sparse bool")
                        .add("yes bool", row -> true)
                        .add("runs bool", row -> row / 300 % 2 == 0));
        define("integers", ALL, ROWS, table -> {
            for (String type : "int8 int16 int32 int64 uint8 uint16 uint32 uint64".split(" ")) {
                table.dense("dense_" + type + " " + type).sparse("sparse_" + type + " " + type);
            }
            table.add("ends int64, unsigned_ends uint64", cycle(Long.MIN_VALUE, Long.MAX_VALUE, -1L, 0L));
        });
        define(
                "floats",
                ALL,
                ROWS,
                table -> table.dense("h halffloat, f float, d double")
                        .sparse("sparse_h halffloat, sparse_f float, sparse_d double")
                        .add("odd_f float", cycle(Float.NaN, -0f, Float.MIN_VALUE, Float.NEGATIVE_INFINITY, null, 1f))
                        .add("odd_d double", cycle(Double.NaN, -0d, Double.MIN_VALUE, new OddNan(-1), 1 / 0d, null)));
        define(
                "decimals",
                ALL,
                300,
                table -> table.dense("decimal128_5_2 decimal:128:5:2, whole decimal:128:18:0")
                        .sparse("long decimal:128:38:10, decimal256_40_5 decimal:256:40:5, longest decimal:256:76:0"));
        define("temporal", ALL, 300, table -> {
            table.sparse("day date32:day, day_ms date64:ms, time_s time32:s, time_ms time32:ms")
                    .sparse("time_us time64:us, time_ns time64:ns, paris timestamp:us:Europe/Paris");
            for (String unit : List.of("s", "ms", "us", "ns")) {
                table.sparse("local_? timestamp:?:-, utc_? timestamp:?:UTC, span_? duration:?".replace("?", unit));
            }
        });
        define(
                "strings",
                ALL,
                400,
                table -> table.dense("dense string, dense_large large_string")
                        .sparse("sparse string, sparse_large large_string")
                        .add("empty string", row -> "")
                        .add("odd string", row -> row == 200 ? table.text(12_000) : "\0" + row + "\n\"é"));
        define(
                "binary",
                ALL,
                400,
                table -> table.dense("dense binary, b1 fixed_size_binary:1, b16 fixed_size_binary:16")
                        .sparse("sparse binary, large large_binary, b3 fixed_size_binary:3, b33 fixed_size_binary:33"));
    }

    private static void nested() {
        define(
                "lists",
                ALL,
                600,
                table -> table.dense("dense list<int32>, dense_text large_list<string>")
                        .sparse("sparse list<int64>, text list<string>, large large_list<double>, flags list<bool>")
                        .sparse("deep list<list<large_list<int16>>>, vectors list<fixed_size_list:float:2>")
                        .add("empty list<int32>", row -> List.of())
                        .add("empty_or_null list<string>", cycle(List.of(), null))
                        .add("long list<int32>", row -> range(row % 200 == 7 ? 9000 : row % 2)));
        define(
                "structs",
                ALL,
                400,
                table -> table.dense("flat struct<a int32, b string>")
                        .dense("deep struct<a struct<b struct<c double>, d bool>, e list<int8>>")
                        .dense("items list<struct<a int64, b list<string>>>"));
        define(
                "nested-nulls",
                ALL,
                400,
                table -> table.sparse("flat struct<a int32, b string>")
                        .sparse("deep struct<a struct<b struct<c double>, d bool>, e list<int8>>")
                        .sparse("items list<struct<a int64, b list<struct<c string>>>>"));
        // lance-core aborts the JVM when it reads some wide lists under a null struct, so these leaves are flat.
        define(
                "nested-wide",
                "2.1 2.2",
                100,
                table -> table.sparse("wide struct<a struct<b fixed_size_binary:300>, c fixed_size_binary:260>"));
        define(
                "maps",
                "2.2",
                300,
                table -> table.dense("dense map<string, int32>")
                        .sparse("sparse map<int64, string>, lists map<string, list<double>>")
                        .sparse("held struct<m map<string, struct<a bool>>>, listed list<map<int32, int32>>"));
        define("vectors-narrow", ALL, 400, table -> {
            for (String item : List.of("float", "halffloat", "double", "uint8", "int32", "bool")) {
                table.dense("dense_? fixed_size_list:?:3".replace("?", item))
                        .sparse("sparse_? fixed_size_list:?:5".replace("?", item));
            }
        });
        define(
                "vectors-wide",
                ALL,
                40,
                table -> table.dense("dense fixed_size_list:float:768")
                        .sparse("sparse fixed_size_list:halffloat:256")
                        .add("some fixed_size_list:float:128", row -> row % 3 == 0 ? null : range(128)));
        define(
                "fixed-list-nested",
                ALL,
                200,
                table ->
                        table.sparse("days fixed_size_list:date32:day:2, codes fixed_size_list:fixed_size_binary:3:2"));
        define("packed-struct", ALL, 400, table -> {
            table.encoded("packed=true").dense("fixed struct<a int8, b int64, c float>");
            if (!table.isAtLeast("2.1")) {
                table.dense("with_vector struct<a int32, v fixed_size_list:float:3>");
            }
            if (table.isAtLeast("2.2")) {
                table.dense("variable struct<a int32, b string, c large_binary>");
            }
        });
    }

    private static void encodings() {
        define(
                "bitpacked",
                ALL,
                2500,
                table -> table.add("a uint8, b int16", row -> table.below(8))
                        .add("c int32", row -> row % 9 == 0 ? null : table.below(1000))
                        .add("by_block int64, unsigned uint64", row -> table.below(1L << (3 + row / 1024 * 20)))
                        .add("listed list<int32>", row -> range(row % 5)));
        define(
                "runs",
                ALL,
                3000,
                table -> table.add("short_runs int32, bytes int8", row -> row / 5)
                        .add("long_runs int64, reals double", row -> row / 700 * 1_000_000_007L)
                        .add("gaps int16", row -> row / 400 % 2 == 0 ? null : row / 100));
        define(
                "constants",
                ALL,
                300,
                table -> table.add("number int64, real float", row -> 7)
                        .add("text string, bytes large_binary", row -> "the same")
                        .add("or_null int32", cycle(7, 7, null))
                        .add("text_or_null string", cycle("the same", null))
                        .add("listed list<int32>", cycle(List.of(7, 7), List.of(), null, row(7, null)))
                        .add("held struct<a int32, b string>", row -> row(7, "the same")));
        define(
                "auto-dictionary",
                ALL,
                2500,
                table -> table.add("text string", cycle("north", "south", null, ""))
                        .add("large large_string, bytes binary", row -> "kind " + table.below(30))
                        .add("numbers int64", row -> table.below(12) * 0x1234_5678_9abc_defL)
                        .add("listed list<string>", row -> Collections.nCopies(row % 3, "tag " + table.below(9))));
        define(
                "text-fsst",
                ALL,
                ROWS,
                table -> table.add("text string", row -> row % 9 == 0 ? null : table.text(12))
                        .add("listed list<large_string>", row -> List.of(table.text(5), table.text(5)))
                        .encoded("compression=fsst")
                        .add("asked string", row -> table.text(8)));
        for (String scheme : List.of("lz4", "zstd")) {
            define(
                    scheme,
                    ALL,
                    ROWS,
                    table -> table.encoded("compression=" + scheme)
                            .add("numbers int64", row -> (row % 50) * 0x0101_0101_0101_0101L + row)
                            .sparse("text string, real double, listed list<string>, flag bool")
                            .add("big binary", row -> row % 100 == 0 ? table.text(300) : table.text(1)));
        }
        define("byte-stream-split", "2.1 2.2", ROWS, table -> {
            for (String mode : List.of("on", "off", "auto")) {
                table.encoded("compression=lz4", "bss=" + mode).add("f_" + mode + " float", row -> 1 + row / 1e4);
                table.encoded("compression=zstd", "bss=" + mode).add("d_" + mode + " double", row -> 1 + row / 1e4);
            }
        });
        define(
                "forced-layouts",
                "2.1 2.2",
                200,
                table -> table.encoded("structural-encoding=fullzip")
                        .sparse("number int32, text string, numbers list<int64>, texts list<list<string>>")
                        .dense("dense int64")
                        .encoded("structural-encoding=miniblock")
                        .sparse("vector fixed_size_list:float:80")
                        .add("big string", row -> table.text(80)));
        define(
                "chunk-sizes",
                "2.2",
                6000,
                table -> table.encoded("minichunk-size=512")
                        .sparse("small string, small_numbers int64")
                        .encoded("minichunk-size=131072")
                        .sparse("large string, large_numbers int64"));
        define(
                "big-values",
                ALL,
                60,
                table -> table.add("text string", row -> row % 7 == 0 ? null : table.text(200))
                        .add("bytes large_binary", row -> table.bytes(300 + row))
                        .add(
                                "listed list<binary>",
                                row -> row % 5 == 0 ? null : Collections.nCopies(row % 3, table.bytes(400)))
                        .sparse("fixed fixed_size_binary:300")
                        .encoded("compression=zstd")
                        .add("zstd string", row -> table.text(100))
                        .encoded("compression=lz4")
                        .add("lz4 binary", row -> table.text(100)));
        define(
                "huge-values",
                ALL,
                4,
                table -> table.add("text string", row -> table.text(8000 * (row + 1)))
                        .add("bytes binary", row -> row == 2 ? null : table.bytes(70_000)));
    }

    private static void shapes() {
        String mixed = "text string, real double, listed list<int32>, vector fixed_size_list:float:2, s struct<a bool>";
        define("zero-rows", ALL, 0, table -> table.dense(mixed));
        define("one-row", ALL, 1, table -> table.dense(mixed));
        define("all-null", ALL, 300, table -> {
            table.add("nothing null, number int64, text string, flag bool, amount decimal:128:9:2", row -> null)
                    .add("listed list<int32>, vector fixed_size_list:float:3", row -> null)
                    .add("null_items list<string>", row -> Collections.nCopies(row % 3, null));
            if (table.isAtLeast("2.1")) {
                table.add("held struct<a int32, b string>", row -> null);
            }
        });
        define(
                "many-columns",
                "2.0 2.2",
                5,
                table -> IntStream.range(0, 100)
                        .forEach(column -> table.sparse("n" + column + " int32, t" + column + " string")));
        define("odd-names", ALL, 5, table -> {
            for (String name : List.of("two words", "Größe", "UPPER", "select", "it's", "say \"so\"", "a-b")) {
                table.add(new Field(name, described(new ArrowType.Int(32, true), "about", name), null), row -> row);
            }
            table.add("held struct<dot.ted int32>", row -> List.of(row)).withSchemaMetadata("origin", "a test é");
        });
    }

    private static void refused(StockLance lance) {
        lance.create("id int32, name string", List.of(row(0, "a"), row(1, "b"), row(2, "c")));
    }

    /** Lance cannot scan such a column beside a flat one. */
    private static void fixedListOfStructs(StockLance lance) {
        LanceField item = Schemas.field("item struct<a int32, b string>");
        LanceField pairs = LanceField.of(9, "pairs", "fixed_size_list:struct:2", true, item);
        lance.create(
                new Schema(List.of(pairs.toWritableArrow())),
                IntStream.range(0, 50)
                        .mapToObj(i -> row(i % 7 == 3 ? null : row(row(i, "first"), row(-i, null))))
                        .toList());
    }

    /** Lance normalises the text, so it need not read back as written. */
    private static void json(StockLance lance) {
        IntFunction<Object> documents = cycle(
                "{\"b\": [1, -2, 3.5, 70000, 5000000000], \"a\": {\"é\": null}}",
                "[true, false, [], {}]",
                "\"a\\n\\\"line\\\"\"",
                "-0.25",
                "\"a back\\\\slash\"",
                "null",
                null);
        lance.create(
                "id int32, doc json",
                IntStream.range(0, 30).mapToObj(i -> row(i, documents.apply(i))).toList());
    }

    /** Version 2.2 keeps a blob in the data file, in a shared file or in a file of its own, as its size rises. */
    private static void blobs(StockLance lance, Corpus.Case target) {
        SampleColumns input = new SampleColumns(lance.fileVersion(), 10);
        IntFunction<Object> sizes = cycle(100, 1, null, 0, 5000, 70_000, 90_000, 300_000);
        IntFunction<Object> bytes = row -> sizes.apply(row) instanceof Integer size ? input.bytes(size) : null;
        if (input.isAtLeast("2.2")) {
            LanceField blob = Schemas.field("payload struct<data large_binary, uri string>")
                    .withMetadata(LanceField.EXTENSION_NAME, "lance.blob.v2")
                    .withMetadata("lance-encoding:blob-dedicated-size-threshold", "200000");
            input.add(blob.toWritableArrow(), row -> sizes.apply(row) == null ? null : row(bytes.apply(row), null));
        } else {
            input.encoded("blob=true").add("payload large_binary", bytes);
        }
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = input.toBatch(allocator)) {
            lance.create(batch);
            ArrowFiles.write(target.blobsFile(1), batch, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void dictionaries(StockLance lance) {
        SampleColumns input = new SampleColumns(lance.fileVersion(), 400);
        MapDictionaryProvider dictionaries = new MapDictionaryProvider();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot values = new SampleColumns(lance.fileVersion(), 20)
                        .add("text string, large large_string, bytes binary", row -> "value " + row)
                        .add("number int64", row -> row * 1_000_000_007L)
                        .toBatch(allocator)) {
            for (int id = 1; id <= 4; id++) {
                FieldVector column = values.getVector(id);
                ArrowType.Int index = new ArrowType.Int(4 << id, id != 2);
                DictionaryEncoding encoding = new DictionaryEncoding(id, false, index);
                dictionaries.put(new Dictionary(column, encoding));
                input.add(
                        new Field(column.getName(), new FieldType(true, index, encoding), null),
                        row -> row % 11 == 0 ? null : input.below(20));
            }
            createFromBatches(lance, dictionaries, allocator, List.of(input));
        }
    }

    /** Lance ends a column's page after the batch with which the column passes 8 MiB. */
    private static void pages(StockLance lance) {
        List<SampleColumns> batches = new ArrayList<>();
        for (int rows : List.of(140, 30)) {
            SampleColumns batch = new SampleColumns(lance.fileVersion(), rows);
            batches.add(batch.sparse("small string")
                    .encoded("compression=zstd")
                    .add("large string", row -> row % 50 == 9 ? null : (row + " of " + rows + ". ").repeat(6000)));
        }
        try (BufferAllocator allocator = Allocators.create()) {
            createFromBatches(lance, new MapDictionaryProvider(), allocator, batches);
        }
    }

    private static void createFromBatches(
            StockLance lance, DictionaryProvider dictionaries, BufferAllocator allocator, List<SampleColumns> batches) {
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        try (VectorSchemaRoot root = batches.get(0).toBatch(allocator);
                ArrowStreamWriter writer = new ArrowStreamWriter(root, dictionaries, stream)) {
            writer.writeBatch();
            for (SampleColumns later : batches.subList(1, batches.size())) {
                try (VectorSchemaRoot batch = later.toBatch(allocator)) {
                    for (FieldVector column : batch.getFieldVectors()) {
                        column.makeTransferPair(root.getVector(column.getName()))
                                .transfer();
                    }
                    root.setRowCount(batch.getRowCount());
                }
                writer.writeBatch();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        lance.createFromArrowStream(new ByteArrayInputStream(stream.toByteArray()));
    }

    private static FieldType described(ArrowType type, String key, String value) {
        return new FieldType(true, type, null, Map.of(key, value));
    }

    private static IntFunction<Object> cycle(Object... values) {
        return row -> values[row % values.length];
    }

    private static List<Integer> range(int count) {
        return IntStream.range(0, count).boxed().toList();
    }
}
