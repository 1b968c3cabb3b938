package io.flinklance.testing;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** The input of a type case: an {@code id}, and columns in the notation of {@link Schemas} with repeatable values. */
final class SampleColumns {
    private static final List<String> WORDS =
            List.of("a", "stream", "of", "rows", "reaches", "the", "table", "façade", "checkpoint", "行列", "🙂");
    private static final long SECONDS_PER_DAY = 86_400;

    private final Random random = new Random(1);
    private final String fileVersion;
    private final int rowCount;
    private final List<Field> fields = new ArrayList<>();
    private final List<List<Object>> columns = new ArrayList<>();
    private final Map<String, String> metadata = new HashMap<>();
    private Map<String, String> fieldMetadata = Map.of();

    SampleColumns(String fileVersion, int rowCount) {
        this.fileVersion = fileVersion;
        this.rowCount = rowCount;
        add("id int32", row -> row);
    }

    boolean isAtLeast(String version) {
        return fileVersion.compareTo(version) >= 0;
    }

    /** Gives the columns added from here on these requests, each as {@code compression=zstd}. */
    SampleColumns encoded(String... requests) {
        fieldMetadata = Stream.of(requests)
                .map(request -> request.split("="))
                .collect(Collectors.toMap(request -> "lance-encoding:" + request[0], request -> request[1]));
        return this;
    }

    SampleColumns withSchemaMetadata(String key, String value) {
        metadata.put(key, value);
        return this;
    }

    /** Adds columns of random values without nulls. */
    SampleColumns dense(String declared) {
        parse(declared).forEach(field -> add(field, row -> value(field, false)));
        return this;
    }

    /** Adds columns of random values with nulls at every level that may have them. */
    SampleColumns sparse(String declared) {
        parse(declared).forEach(field -> add(field, row -> value(field, true)));
        return this;
    }

    /** Adds columns whose value in each row is given, in a form that {@link ArrowValues#set} takes. */
    SampleColumns add(String declared, IntFunction<Object> values) {
        parse(declared).forEach(field -> add(field, values));
        return this;
    }

    SampleColumns add(Field field, IntFunction<Object> values) {
        fields.add(field);
        columns.add(IntStream.range(0, rowCount).mapToObj(values).toList());
        return this;
    }

    private List<Field> parse(String declared) {
        List<LanceField> parsed = Schemas.parse(declared).fields();
        return new LanceSchema(parsed.stream().map(this::withRequests).toList())
                .toWritableArrow()
                .getFields();
    }

    /** A request belongs on the struct that it packs, and otherwise on the leaves. */
    private LanceField withRequests(LanceField field) {
        if (!field.children().isEmpty() && !fieldMetadata.containsKey("lance-encoding:packed")) {
            return field.withChildren(
                    field.children().stream().map(this::withRequests).toList());
        }
        LanceField marked = field;
        for (Map.Entry<String, String> request : fieldMetadata.entrySet()) {
            marked = marked.withMetadata(request.getKey(), request.getValue());
        }
        return marked;
    }

    String text(int words) {
        return Stream.generate(() -> WORDS.get(random.nextInt(WORDS.size())))
                .limit(words)
                .collect(Collectors.joining(" "));
    }

    byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    long below(long bound) {
        return random.nextLong(bound);
    }

    private Object value(Field field, boolean nulls) {
        ArrowType type = field.getType();
        // File version 2.0 has no null structs.
        boolean mayBeNull = nulls && field.isNullable() && (isAtLeast("2.1") || !(type instanceof ArrowType.Struct));
        if (mayBeNull && random.nextInt(7) == 0) {
            return null;
        }
        List<Field> children = field.getChildren();
        return switch (type.getTypeID()) {
            case Struct -> children.stream().map(child -> value(child, nulls)).toList();
            case List, LargeList -> items(children.get(0), random.nextInt(4), nulls);
            case FixedSizeList -> items(children.get(0), ((ArrowType.FixedSizeList) type).getListSize(), nulls);
            case Map -> {
                Map<Object, Object> entries = new HashMap<>();
                for (Object entry : items(children.get(0), random.nextInt(4), nulls)) {
                    entries.put(((List<?>) entry).get(0), ((List<?>) entry).get(1));
                }
                yield entries;
            }
            default -> scalar(type);
        };
    }

    private List<Object> items(Field item, int count, boolean nulls) {
        return Stream.generate(() -> value(item, nulls)).limit(count).toList();
    }

    private Object scalar(ArrowType type) {
        return switch (type.getTypeID()) {
            case Bool -> random.nextBoolean();
            case FloatingPoint -> random.nextGaussian() * 100;
            case Utf8, LargeUtf8 -> text(random.nextInt(5));
            case Binary, LargeBinary -> bytes(random.nextInt(24));
            case FixedSizeBinary -> bytes(((ArrowType.FixedSizeBinary) type).getByteWidth());
            case Decimal -> {
                ArrowType.Decimal decimal = (ArrowType.Decimal) type;
                BigInteger limit = BigInteger.TEN.pow(decimal.getPrecision());
                BigInteger digits = random.nextInt(20) == 0
                        ? limit.subtract(BigInteger.ONE)
                        : new BigInteger(256, random).mod(limit);
                yield new BigDecimal(random.nextBoolean() ? digits : digits.negate(), decimal.getScale());
            }
            case Date ->
                random.nextLong(-30_000, 30_000)
                        * (((ArrowType.Date) type).getUnit() == DateUnit.DAY ? 1 : SECONDS_PER_DAY * 1000);
            case Time -> below(SECONDS_PER_DAY * perSecond(((ArrowType.Time) type).getUnit()));
            case Timestamp -> {
                long limit = 30_000 * SECONDS_PER_DAY * perSecond(((ArrowType.Timestamp) type).getUnit());
                yield random.nextLong(-limit, limit);
            }
            default -> random.nextLong();
        };
    }

    private static long perSecond(TimeUnit unit) {
        return switch (unit) {
            case SECOND -> 1;
            case MILLISECOND -> 1_000;
            case MICROSECOND -> 1_000_000;
            case NANOSECOND -> 1_000_000_000;
        };
    }

    /** All the columns as one batch, which the caller closes. */
    VectorSchemaRoot toBatch(BufferAllocator allocator) {
        List<List<Object>> rows = IntStream.range(0, rowCount)
                .mapToObj(row -> columns.stream().map(column -> column.get(row)).toList())
                .toList();
        return ArrowAssert.batch(allocator, new Schema(fields, metadata), rows);
    }

    /** Has Lance create the table, and checks that it reads back what went in. */
    void createAndCheck(StockLance lance) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot input = toBatch(allocator)) {
            ArrowAssert.assertSameRows(lance.create(input).exactRows(), input);
        }
    }
}
