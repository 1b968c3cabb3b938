package io.flinklance.common;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.flinklance.common.internal.read.ViewedBatch;
import io.flinklance.common.internal.types.FlinkTypes;
import io.flinklance.common.internal.types.TypeFit;
import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FlinkValues;
import io.flinklance.testing.StockLance;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every Flink type is stored as what lance-core then reads, and comes back as it was, in any time zone of the JVM. */
class FlinkTypesInLanceTest {
    private record Sample(String sql, Object value, String lanceType, Object stored) {}

    private static final LocalDateTime BEFORE_1970 = LocalDateTime.parse("1969-12-31T23:59:59");
    private static final String LARGEST = "9".repeat(28) + "." + "9".repeat(10);
    private static final List<Sample> SAMPLES = List.of(
            same("BOOLEAN", true, "bool"),
            same("TINYINT", Byte.MIN_VALUE, "int8"),
            same("SMALLINT", Short.MIN_VALUE, "int16"),
            same("INT", Integer.MIN_VALUE, "int32"),
            same("BIGINT", Long.MIN_VALUE, "int64"),
            same("FLOAT", -0f, "float"),
            same("DOUBLE", Double.NaN, "double"),
            same("DECIMAL(5, 2)", new BigDecimal("-999.99"), "decimal:128:5:2"),
            same("DECIMAL(38, 10)", new BigDecimal("-" + LARGEST), "decimal:128:38:10"),
            same("CHAR(2)", "ab", "string"),
            same("VARCHAR(9)", "", "string"),
            same("STRING", "naïve 名前 😀", "string"),
            new Sample("BINARY(2)", new byte[] {1, -1}, "fixed_size_binary:2", ByteString.fromHex("01ff")),
            new Sample("BYTES", new byte[] {0}, "binary", ByteString.fromHex("00")),
            new Sample("DATE", LocalDate.of(1, 1, 1), "date32:day", -719_162),
            new Sample("TIME", LocalTime.of(0, 0, 1), "time32:ms", 1000),
            new Sample("TIME(3)", LocalTime.parse("23:59:59.999"), "time32:ms", 86_399_999),
            new Sample("TIMESTAMP(0)", BEFORE_1970, "timestamp:s:-", -1L),
            new Sample("TIMESTAMP(2)", BEFORE_1970.withNano(10_000_000), "timestamp:ms:-", -990L),
            new Sample("TIMESTAMP(6)", BEFORE_1970.withNano(1_000), "timestamp:us:-", -999_999L),
            new Sample("TIMESTAMP(9)", BEFORE_1970.withNano(1), "timestamp:ns:-", -999_999_999L),
            // This wall-clock time does not exist in New York.
            new Sample("TIMESTAMP(3)", LocalDateTime.parse("2021-03-14T02:30:00"), "timestamp:ms:-", 1615689000000L),
            new Sample("TIMESTAMP_LTZ(0)", Instant.ofEpochSecond(-86_400), "timestamp:s:UTC", -86_400L),
            new Sample("TIMESTAMP_LTZ(3)", Instant.ofEpochMilli(-1), "timestamp:ms:UTC", -1L),
            new Sample("TIMESTAMP_LTZ(4)", Instant.EPOCH.minusNanos(100_000), "timestamp:us:UTC", -100L),
            new Sample("TIMESTAMP_LTZ(9)", Instant.EPOCH.plusNanos(Long.MIN_VALUE), "timestamp:ns:UTC", Long.MIN_VALUE),
            new Sample("TIMESTAMP_LTZ(9)", Instant.EPOCH.plusNanos(Long.MAX_VALUE), "timestamp:ns:UTC", Long.MAX_VALUE),
            new Sample("INTERVAL DAY TO SECOND(3)", Duration.ofMillis(-1500), "duration:ms", -1500L),
            new Sample("INTERVAL YEAR TO MONTH", Period.of(1, 2, 0), "int32", 14),
            new Sample("ARRAY<STRING>", new String[] {"a", null}, "list<string>", row("a", null)),
            new Sample(
                    "ARRAY<ARRAY<INT>>",
                    new Integer[][] {{1, null}, {}},
                    "list<list<int32>>",
                    row(row(1, null), row())),
            new Sample(
                    "MAP<STRING, INT>",
                    Map.of("k", 1),
                    "map<struct<key: string, value: int32>>",
                    row(Map.entry("k", 1))),
            new Sample("MULTISET<INT>", Map.of(7, 2), "map<struct<key: int32, value: int32>>", row(Map.entry(7, 2))),
            new Sample(
                    "ROW<a INT NOT NULL, b DATE>",
                    Row.of(1, LocalDate.EPOCH),
                    "struct<a: int32, b: date32:day>",
                    Map.of("a", 1, "b", 0)),
            new Sample("ARRAY<FLOAT>", new Float[] {1f, 2f}, "fixed_size_list:float:2", row(1f, 2f)));

    private static Sample same(String sql, Object value, String lanceType) {
        return new Sample(sql, value, lanceType, value);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTC", "America/New_York", "Asia/Kolkata"})
    void storedAsLanceReadsItAndReadBackAsWritten(String zone, @TempDir Path directory) {
        TimeZone before = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        try (BufferAllocator allocator = Allocators.create()) {
            roundTrip(directory, allocator);
        } finally {
            TimeZone.setDefault(before);
        }
    }

    private static void roundTrip(Path directory, BufferAllocator allocator) {
        RowType type = FlinkValues.rowType(IntStream.range(0, SAMPLES.size())
                .mapToObj(i -> "c" + i + " " + SAMPLES.get(i).sql())
                .collect(Collectors.joining(", ")));
        LanceSchema schema = FlinkTypes.toLance(type, Map.of("c" + (SAMPLES.size() - 1), 2));
        assertThat(schema.fields().stream().map(LanceField::describeType))
                .containsExactlyElementsOf(
                        SAMPLES.stream().map(Sample::lanceType).toList());
        Object[] values = SAMPLES.stream().map(Sample::value).toArray();
        Object[] nulls = new Object[values.length];

        try (RowBatchWriter writer = new RowBatchWriter(schema, type, allocator)) {
            writer.write(FlinkValues.internal(type, nulls));
            writer.write(FlinkValues.internal(type, values));
            LanceTable.create(directory.toString(), RowBatches.of(writer.finish()))
                    .close();
        }

        type.getFields().forEach(field -> TypeFit.checkReadable(schema.requireField(field.getName()), field.getType()));
        try (VectorSchemaRoot judged = StockLance.at(directory).read(allocator);
                ViewedBatch rows = ViewedBatch.of(judged.getFieldVectors(), type)) {
            ArrowAssert.assertSameRows(
                    ArrowAssert.rows(judged),
                    List.of(
                            Arrays.asList(nulls),
                            SAMPLES.stream().map(Sample::stored).toList()));
            assertThat(FlinkValues.external(type, rows.row(0))).isEqualTo(Row.of(nulls));
            assertThat(FlinkValues.external(type, rows.row(1))).isEqualTo(Row.of(values));
            assertThat(FlinkValues.external(type, rows.copy(1))).isEqualTo(Row.of(values));
        }
    }
}
