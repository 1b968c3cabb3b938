package io.flinklance.common;

import static java.time.ZoneOffset.UTC;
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
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.ArrowValues.OddNan;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.FlinkValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every type that real Lance wrote reaches Flink's users with the right value, and can be written back unchanged. */
class CorpusRowsTest {
    private static final int MOST_ROWS = 1500;

    static Stream<Corpus.Case> tables() {
        return Corpus.cases("types-").stream()
                .filter(table -> table.name().endsWith("-2.2") || table.name().equals("types-blob-2.1"))
                .filter(table ->
                        !table.name().contains("many-rows") && !table.name().contains("zero-rows"));
    }

    @ParameterizedTest
    @MethodSource("tables")
    void rowsHaveLancesValuesAndWriteBackUnchanged(Corpus.Case source) {
        LanceSchema schema = LanceSchema.fromArrow(ArrowFiles.schema(source.expectedFile(source.latestVersion())), 0);
        RowType type = declare(schema);
        DataStructureConverter<Object, Object> converter = FlinkValues.converter(type);
        RowDataSerializer serializer = new RowDataSerializer(type);
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot expected = source.expected(source.latestVersion(), allocator);
                LanceTable table = LanceTable.open(source.table().toString());
                RowBatches scan = table.latest().scan();
                RowBatchWriter writer = new RowBatchWriter(schema, type, allocator)) {
            VectorSchemaRoot batch = scan.next();
            int count = Math.min(batch.getRowCount(), MOST_ROWS);
            List<List<Object>> wanted = ArrowAssert.rows(expected).subList(0, count);
            List<List<Object>> seen = new ArrayList<>();
            try (ViewedBatch rows = ViewedBatch.of(batch.getFieldVectors(), type)) {
                for (int i = 0; i < count; i++) {
                    // The forms in which a row reaches a sink: chained, copied, and from the network.
                    RowData row =
                            i % 3 == 0 ? rows.row(i) : i % 3 == 1 ? rows.copy(i) : serializer.toBinaryRow(rows.row(i));
                    seen.add(fields(comparable(converter.toExternal(row))));
                    writer.write(row);
                }
            }
            List<Field> fields =
                    schema.fields().stream().map(LanceField::toPlainArrow).toList();
            ArrowAssert.assertSameRows(
                    seen, wanted.stream().map(row -> meanings(fields, row)).toList());
            ArrowAssert.assertSameRows(ArrowAssert.rows(writer.finish()), wanted);
            assertThat(count).isPositive();
        }
    }

    private static RowType declare(LanceSchema schema) {
        List<RowType.RowField> fields = new ArrayList<>();
        for (LanceField field : schema.fields()) {
            fields.add(new RowType.RowField(
                    field.name(), isTooLong(field.arrowType()) ? VarCharType.STRING_TYPE : FlinkTypes.toFlink(field)));
            TypeFit.checkReadable(field, fields.get(fields.size() - 1).getType());
        }
        return new RowType(fields);
    }

    private static boolean isTooLong(ArrowType type) {
        return type instanceof ArrowType.Decimal decimal && decimal.getPrecision() > 38;
    }

    private static List<Object> fields(Object row) {
        return new ArrayList<>((List<?>) row);
    }

    /** What Flink hands to users, with arrays replaced by values that compare by content. */
    private static Object comparable(Object value) {
        if (value instanceof Row row) {
            List<Object> fields = new ArrayList<>();
            for (int i = 0; i < row.getArity(); i++) {
                fields.add(comparable(row.getField(i)));
            }
            return fields;
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> entries = new HashMap<>();
            map.forEach((key, item) -> entries.put(comparable(key), comparable(item)));
            return entries;
        }
        if (value instanceof Object[] items) {
            return Arrays.stream(items).map(CorpusRowsTest::comparable).toList();
        }
        return value instanceof byte[] bytes ? ByteString.copyFrom(bytes) : value;
    }

    private static List<Object> meanings(List<Field> fields, List<?> values) {
        List<Object> meanings = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            meanings.add(meaning(fields.get(i), values.get(i)));
        }
        return meanings;
    }

    /** What a stored value means, worked out with java.time and BigDecimal. */
    private static Object meaning(Field field, Object value) {
        ArrowType type = field.getType();
        if (value == null) {
            return null;
        } else if (value instanceof Map<?, ?> struct) {
            return meanings(field.getChildren(), new ArrayList<>(struct.values()));
        } else if (type instanceof ArrowType.Map) {
            List<Field> parts = field.getChildren().get(0).getChildren();
            Map<Object, Object> entries = new HashMap<>();
            for (Object item : (List<?>) value) {
                Map.Entry<?, ?> entry = (Map.Entry<?, ?>) item;
                entries.put(meaning(parts.get(0), entry.getKey()), meaning(parts.get(1), entry.getValue()));
            }
            return entries;
        } else if (value instanceof List<?> items) {
            return items.stream()
                    .map(item -> meaning(field.getChildren().get(0), item))
                    .toList();
        } else if (value instanceof BigDecimal decimal) {
            return isTooLong(type) ? decimal.toPlainString() : decimal.setScale(Math.max(0, decimal.scale()));
        } else if (value instanceof BigInteger integer) {
            return new BigDecimal(integer);
        } else if (value instanceof OddNan) {
            return type.toString().contains("DOUBLE") ? (Object) Double.NaN : (Object) Float.NaN;
        }
        return value instanceof Number number ? temporal(type, number) : value;
    }

    private static Object temporal(ArrowType type, Number count) {
        if (type instanceof ArrowType.Timestamp timestamp) {
            Instant instant = Instant.EPOCH.plus(duration(count, timestamp.getUnit()));
            return timestamp.getTimezone() == null ? LocalDateTime.ofInstant(instant, UTC) : instant;
        }
        if (type instanceof ArrowType.Date date) {
            return LocalDate.EPOCH
                    .atStartOfDay()
                    .plus(count.longValue(), date.getUnit() == DateUnit.DAY ? ChronoUnit.DAYS : ChronoUnit.MILLIS)
                    .toLocalDate();
        }
        return type instanceof ArrowType.Time time && time.getBitWidth() == 32
                ? LocalTime.MIDNIGHT.plus(duration(count, time.getUnit()))
                : count;
    }

    private static Duration duration(Number count, TimeUnit unit) {
        return switch (unit) {
            case SECOND -> Duration.ofSeconds(count.longValue());
            case MILLISECOND -> Duration.ofMillis(count.longValue());
            case MICROSECOND -> Duration.of(count.longValue(), ChronoUnit.MICROS);
            case NANOSECOND -> Duration.ofNanos(count.longValue());
        };
    }
}
