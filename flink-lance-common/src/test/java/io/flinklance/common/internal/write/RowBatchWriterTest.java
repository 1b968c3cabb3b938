package io.flinklance.common.internal.write;

import static io.flinklance.testing.ArrowAssert.row;
import static io.flinklance.testing.FlinkValues.decimal;
import static io.flinklance.testing.FlinkValues.internal;
import static io.flinklance.testing.FlinkValues.rowType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Schemas;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RowBatchWriterTest {
    private final BufferAllocator allocator = Allocators.create();

    @AfterEach
    void nothingLeaks() {
        allocator.close();
    }

    static Stream<Arguments> badValues() {
        return Stream.of(
                arguments("int32 not null", "INT", null, "NOT NULL"),
                arguments(
                        "struct<x int32 not null>",
                        "ROW<x INT>",
                        GenericRowData.of((Object) null),
                        "'c.x' is NOT NULL"),
                arguments("struct<x int32>", "ROW<x INT>", GenericRowData.of(1, 2), "2 fields"),
                arguments(
                        "list<int32 not null>",
                        "ARRAY<INT>",
                        new GenericArrayData(new Integer[] {1, null}),
                        "NOT NULL"),
                arguments(
                        "map<int32, int32>",
                        "MAP<INT, INT>",
                        new GenericMapData(Collections.singletonMap(null, 1)),
                        "'c.key'"),
                arguments("fixed_size_list:float:3", "ARRAY<FLOAT>", new GenericArrayData(new float[2]), "length 3"),
                arguments("fixed_size_list:float:3", "ARRAY<FLOAT>", new GenericArrayData(new float[4]), "length 4"),
                arguments(
                        "fixed_size_list:float:3",
                        "ARRAY<FLOAT>",
                        new GenericArrayData(new double[3]),
                        "kind of object"),
                arguments("decimal:128:5:2", "DECIMAL(5, 2)", decimal("1000.00"), "1000.00 overflows"),
                arguments("decimal:128:5:2", "DECIMAL(5, 2)", decimal("-1000"), "-1000 overflows"),
                arguments("decimal:128:5:2", "DECIMAL(5, 2)", decimal("0.125"), "round"),
                arguments("decimal:128:20:0", "DECIMAL(20, 0)", decimal("1" + "0".repeat(20)), "overflows"),
                arguments("decimal:256:50:0", "STRING", StringData.fromString("twelve"), "not a number"),
                arguments("decimal:256:50:0", "STRING", StringData.fromString("1e999999999"), "too many digits"),
                arguments("uint8", "SMALLINT", (short) 256, "256"),
                arguments("uint32", "INT", -1, "-1"),
                arguments("uint64", "BIGINT", -1L, "-1"),
                arguments("uint64", "DECIMAL(20, 0)", decimal("18446744073709551616"), "overflows"),
                arguments("halffloat", "FLOAT", 70000f, "65504"),
                arguments("fixed_size_binary:2", "BYTES", new byte[3], "2 bytes"),
                arguments("string", "STRING", StringData.fromBytes(new byte[] {'a', (byte) 0xc3}), "UTF-8"),
                arguments("string", "STRING", "a Java string", "StringData"),
                arguments("json", "STRING", StringData.fromString("{\"a\": "), "JSON"),
                arguments("json", "STRING", StringData.fromString("1 2"), "JSON"),
                arguments("json", "STRING", StringData.fromString("\"open"), "JSON"),
                arguments("json", "STRING", StringData.fromString("[{\"a\": 1e999}]"), "too large"),
                arguments("null", "INT", 1, "type null"),
                arguments("time64:us", "BIGINT", 86_400_000_000L, "time of day"),
                arguments("duration:s", "INTERVAL DAY TO SECOND(3)", 1500L, "1500 ms"),
                arguments(
                        "timestamp:ns:-",
                        "TIMESTAMP(9)",
                        TimestampData.fromLocalDateTime(LocalDateTime.of(2263, 1, 1, 0, 0)),
                        "2262"));
    }

    @ParameterizedTest
    @MethodSource("badValues")
    void aBadValueNamesItsColumnAndAddsNothing(String lance, String flink, Object value, String reason) {
        try (RowBatchWriter writer = writer("first string, c " + lance, "first STRING, c " + flink)) {
            assertThatThrownBy(() -> writer.write(GenericRowData.of(StringData.fromString("lost"), value)))
                    .isInstanceOf(SchemaMismatchException.class)
                    .hasMessageStartingWith("Column 'c")
                    .hasMessageContaining(reason);
            assertThat(writer.sizeInBytes()).isZero();
            assertThat(ArrowAssert.rows(writer.finish())).isEmpty();
        }
    }

    @Test
    void rejectedRowsLeaveNoTraceAcrossReusedBatches() {
        long seed = Long.getLong("seed", 7);
        System.out.println("seed " + seed);
        Random random = new Random(seed);
        RowType type = rowType("s STRING, l ARRAY<ROW<b BOOLEAN, t STRING>>, v ARRAY<FLOAT>, id INT");
        RowDataSerializer serializer = new RowDataSerializer(type);
        LanceSchema schema = Schemas.parse(
                "s string, l list<struct<b bool, t large_string>>, v fixed_size_list:float:2, id int32 not null");
        try (RowBatchWriter writer = new RowBatchWriter(schema, type, allocator)) {
            for (int batch = 0; batch < 30; batch++) {
                List<List<Object>> accepted = new ArrayList<>();
                for (int i = random.nextInt(200); i > 0; i--) {
                    String text = random.nextBoolean() ? null : "é".repeat(random.nextInt(40));
                    Boolean[] items = new Boolean[random.nextInt(20)];
                    Arrays.setAll(items, n -> random.nextInt(3) == 0 ? null : random.nextBoolean());
                    Float[] vector =
                            random.nextInt(4) == 0 ? null : new Float[] {(float) i, random.nextBoolean() ? null : 1f};
                    Integer id = random.nextInt(3) == 0 ? null : i;
                    Row[] list = Arrays.stream(items)
                            .map(b -> b == null ? null : Row.of(b, "t" + b))
                            .toArray(Row[]::new);
                    RowData generic = internal(type, text, list, vector, id);
                    RowData row = random.nextBoolean() ? generic : scattered(serializer.toBinaryRow(generic));
                    if (id == null) {
                        assertThatThrownBy(() -> writer.write(row)).hasMessageContaining("'id'");
                    } else {
                        writer.write(row);
                        accepted.add(row(
                                text,
                                Arrays.stream(items)
                                        .map(b -> b == null ? null : Map.of("b", b, "t", "t" + b))
                                        .toList(),
                                vector == null ? null : Arrays.asList(vector),
                                id));
                    }
                }
                ArrowAssert.assertSameRows(ArrowAssert.rows(writer.finish()), accepted);
                writer.reset();
            }
        }
    }

    /** The row as Flink's sorter hands it out: spread over pages. */
    private static RowData scattered(BinaryRowData row) {
        int pageSize = 64;
        MemorySegment[] pages = new MemorySegment[row.getSizeInBytes() / pageSize + 1];
        byte[] bytes = Arrays.copyOf(row.getSegments()[0].getArray(), pages.length * pageSize);
        Arrays.setAll(pages, i -> MemorySegmentFactory.wrapCopy(bytes, i * pageSize, (i + 1) * pageSize));
        BinaryRowData scattered = new BinaryRowData(row.getArity());
        scattered.pointTo(pages, 0, row.getSizeInBytes());
        return scattered;
    }

    @Test
    void narrowerInputIsWidenedAndColumnsMatchByName() {
        String table = "absent list<struct<x timestamp:ms:->>, t timestamp:ns:-, i int64, d double, m decimal:256:50:4,"
                + " u uint64, h halffloat, v fixed_size_list:double:2, s struct<a bool, b int16>, day date64:ms";
        RowType input = rowType("i TINYINT, ignored INT, d FLOAT, m DECIMAL(3, 1), u BIGINT, h FLOAT, t TIMESTAMP(3),"
                + " v ARRAY<FLOAT>, s ROW<b TINYINT>, `day` DATE");
        try (RowBatchWriter writer = new RowBatchWriter(Schemas.parse(table), input, allocator)) {
            writer.write(GenericRowData.of(
                    (byte) -3,
                    0,
                    0.5f,
                    decimal("-1.5"),
                    Long.MAX_VALUE,
                    0.1f,
                    TimestampData.fromEpochMillis(-1),
                    new GenericArrayData(new float[] {1, 2}),
                    GenericRowData.of((byte) 9),
                    -1));

            Map<String, Object> struct = new HashMap<>(Map.of("b", (short) 9));
            struct.put("a", null);
            ArrowAssert.assertSameRows(
                    ArrowAssert.rows(writer.finish()),
                    List.of(row(
                            null,
                            -1_000_000L,
                            -3L,
                            0.5,
                            new BigDecimal("-1.5000"),
                            BigInteger.valueOf(Long.MAX_VALUE),
                            0.099975586f,
                            row(1.0, 2.0),
                            struct,
                            -86_400_000L)));
        }
    }

    @Test
    void primitiveArraysOfEveryWidthAreCopiedWhole() {
        String input =
                "a ARRAY<TINYINT>, b ARRAY<SMALLINT>, c ARRAY<INT>, d ARRAY<BIGINT>, e ARRAY<FLOAT>, f ARRAY<DOUBLE>";
        RowData row = GenericRowData.of(
                new GenericArrayData(new byte[] {1, 2}), new GenericArrayData(new short[] {3}),
                new GenericArrayData(new int[] {4, 5}), new GenericArrayData(new long[] {6}),
                new GenericArrayData(new float[] {7, 8}), new GenericArrayData(new double[] {9}));
        try (RowBatchWriter writer = writer(
                "a list<int8>, b list<int16>, c list<int32>, d list<int64>, e list<float>, f list<double>", input)) {
            for (int i = 0; i < 20; i++) {
                writer.write(i % 2 == 0 ? row : new RowDataSerializer(rowType(input)).toBinaryRow(row));
            }

            ArrowAssert.assertSameRows(
                    ArrowAssert.rows(writer.finish()),
                    Collections.nCopies(
                            20,
                            row(row((byte) 1, (byte) 2), row((short) 3), row(4, 5), row(6L), row(7f, 8f), row(9.0))));
            assertThat(writer.sizeInBytes()).isEqualTo(20 * (6 * 4 + 2 + 2 + 8 + 8 + 8 + 8));
        }
    }

    @Test
    void aBadByteIsFoundAtEveryPlaceOfStringsOfEveryLength() {
        try (RowBatchWriter writer = writer("s string", "s STRING")) {
            List<List<Object>> accepted = new ArrayList<>();
            for (int length : new int[] {0, 1, 7, 8, 9, 16, 31, 256, 257}) {
                String text = "0123456789".repeat(26).substring(0, length);
                for (int place = 0; place < length; place++) {
                    byte[] damaged = StringData.fromString(text).toBytes();
                    damaged[place] = (byte) 0x80;
                    assertThatThrownBy(() -> writer.write(GenericRowData.of(StringData.fromBytes(damaged))))
                            .hasMessageContaining("UTF-8");
                }
                writer.write(GenericRowData.of(StringData.fromString(text)));
                accepted.add(row(text));
            }
            ArrowAssert.assertSameRows(ArrowAssert.rows(writer.finish()), accepted);
        }
    }

    @Test
    void aNullStructIsRejectedForFileVersion20() {
        try (RowBatchWriter writer = new RowBatchWriter(
                Schemas.parse("s struct<x int32>"), rowType("s ROW<x INT>"), FileVersion.V2_0, allocator)) {
            assertThatThrownBy(() -> writer.write(new GenericRowData(1))).hasMessageContainingAll("'s'", "2.0");
        }
    }

    @Test
    void fiveThousandColumnsStartSmall() {
        try (RowBatchWriter writer = writer(columns(" int64"), columns(" BIGINT"))) {
            assertThat(allocator.getAllocatedMemory()).isZero();
            writer.write(new GenericRowData(5000));

            assertThat(writer.finish().getVector(4999).getNullCount()).isEqualTo(1);
            assertThat(allocator.getAllocatedMemory())
                    .isEqualTo(writer.allocatedBytes())
                    .isLessThan(500_000);
        }
    }

    @Test
    void memoryForOneHugeValueIsGivenBack() {
        try (RowBatchWriter writer = writer("b binary", "b BYTES")) {
            for (int size : new int[] {8 << 20, 1, 1}) {
                writer.reset();
                writer.write(GenericRowData.of((Object) new byte[size]));
                assertThat(writer.finish().getVector(0).getObject(0)).isEqualTo(new byte[size]);
            }
            assertThat(allocator.getAllocatedMemory()).isLessThan(1000);
        }
    }

    private static String columns(String type) {
        return IntStream.range(0, 5000).mapToObj(i -> "c" + i + type).collect(Collectors.joining(", "));
    }

    private RowBatchWriter writer(String table, String input) {
        return new RowBatchWriter(Schemas.parse(table), rowType(input), allocator);
    }
}
