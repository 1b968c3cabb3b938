package io.flinklance.testing;

import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.LanceType;
import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Seeded random nested schemas, and rows whose shapes call for each of Lance's encodings. */
public final class RandomData {
    private static final List<String> WORDS =
            List.of("the", "stream", "of", "checkpoints", "naïve", "lance", "a", "column", "", "日本語");
    private static final List<String> VECTOR_ITEMS = List.of("float", "double", "halffloat", "uint8", "int32", "bool");
    private static final List<String> SCALARS = List.of(
            "bool",
            "int8",
            "uint8",
            "int16",
            "int32",
            "uint32",
            "int64",
            "int64",
            "float",
            "double",
            "string",
            "string",
            "string",
            "large_string",
            "binary",
            "large_binary",
            "fixed_size_binary:3",
            "fixed_size_binary:300",
            "decimal:128:38:4",
            "decimal:256:76:0",
            "date32:day",
            "timestamp:us:UTC",
            "duration:ms");
    private static final double[] NULL_SHARES = {0, 0, 0, 0.02, 0.3, 0.95, 1};

    private final Random random;
    private final FileVersion version;
    private int nextId;

    public RandomData(long seed, FileVersion version) {
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.version = version;
    }

    public Random random() {
        return random;
    }

    public LanceSchema schema(int columns, int maxDepth) {
        return new LanceSchema(IntStream.range(0, columns)
                .mapToObj(i -> field("c" + i, random.nextInt(maxDepth + 1), random.nextInt(4) > 0))
                .toList());
    }

    private LanceField field(String name, int depth, boolean nullable) {
        int id = nextId++;
        int kind = depth == 0 ? -1 : random.nextInt(version == FileVersion.V2_2 ? 5 : 4);
        return switch (kind) {
            case 0, 1 -> {
                LanceField item = field("item", depth - 1, true);
                yield LanceField.of(
                        id,
                        name,
                        pick(List.of("list", "list", "large_list")) + (item.isStruct() ? ".struct" : ""),
                        nullable,
                        item);
            }
            case 2, 3 ->
                LanceField.of(
                        id,
                        name,
                        "struct",
                        nullable,
                        IntStream.range(0, 1 + random.nextInt(3))
                                .mapToObj(i -> field("f" + i, random.nextInt(depth), random.nextInt(4) > 0))
                                .toArray(LanceField[]::new));
            case 4 ->
                LanceField.of(
                        id,
                        name,
                        "map",
                        nullable,
                        LanceField.of(
                                nextId++,
                                "entries",
                                "struct",
                                false,
                                LanceField.of(nextId++, "key", "string", false),
                                field("value", depth - 1, true)));
            default -> LanceField.of(id, name, random.nextInt(8) == 0 ? vectorType() : pick(SCALARS), nullable);
        };
    }

    private String vectorType() {
        return "fixed_size_list:" + pick(VECTOR_ITEMS) + ":" + pick(List.of(1, 3, 8, 70));
    }

    /** The same schema with encoding requests, dictionary types and null types on some of its fields. */
    public LanceSchema withEncodingRequests(LanceSchema schema) {
        return schema.withFields(schema.fields().stream()
                .map(field -> withEncodingRequest(field, false))
                .toList());
    }

    private LanceField withEncodingRequest(LanceField field, boolean inList) {
        if (isPackable(field, inList) && random.nextBoolean()) {
            return field.withMetadata("lance-encoding:packed", "true")
                    .withChildren(field.children().stream()
                            .map(child -> child.withNullable(false))
                            .toList());
        }
        if (!field.children().isEmpty()) {
            return field.withChildren(field.children().stream()
                    .map(child -> withEncodingRequest(child, inList || !field.isStruct()))
                    .toList());
        }
        return switch (random.nextInt(8)) {
            case 0, 1 -> field.withMetadata("lance-encoding:compression", pick(List.of("none", "lz4", "zstd", "fsst")));
            case 2 -> field.withMetadata("lance-encoding:structural-encoding", pick(List.of("miniblock", "fullzip")));
            case 3 -> field.withMetadata("lance-encoding:minichunk-size", pick(List.of("64", "512", "131072")));
            case 4 ->
                field.logicalType().matches("(large_)?string|int64")
                        ? field.withType(LanceType.parse("dict:" + field.logicalType() + ":int32:false"))
                        : field;
            case 5 -> field.nullable() && random.nextInt(4) == 0 ? field.withType(LanceType.parse("null")) : field;
            default -> field;
        };
    }

    private boolean isPackable(LanceField field, boolean inList) {
        String types = "u?int.*|float|double|decimal.*|fixed_size_binary.*"
                + (version == FileVersion.V2_2 && !inList ? "|(large_)?(string|binary)" : "");
        return field.isStruct()
                && !field.name().equals("entries")
                && field.children().stream()
                        .allMatch(child -> child.logicalType().matches(types));
    }

    /** Rows in the form that {@link ArrowValues#set} takes. */
    public List<List<Object>> rows(LanceSchema schema, int count) {
        List<Supplier<Object>> columns =
                schema.fields().stream().map(field -> values(field, 0)).toList();
        return IntStream.range(0, count).mapToObj(row -> draw(columns)).toList();
    }

    private static List<Object> draw(List<Supplier<Object>> sources) {
        return sources.stream().map(Supplier::get).toList();
    }

    private Supplier<Object> values(LanceField field, int listDepth) {
        Supplier<Object> present = presentValues(field, listDepth);
        boolean mayBeNull = field.nullable() && !(field.isStruct() && version == FileVersion.V2_0);
        double nullShare = mayBeNull ? NULL_SHARES[random.nextInt(NULL_SHARES.length)] : 0;
        Supplier<Object> isNull = inRuns(() -> random.nextDouble() < nullShare);
        return () -> (Boolean) isNull.get() ? null : present.get();
    }

    private Supplier<Object> presentValues(LanceField field, int listDepth) {
        if (field.isStruct()) {
            List<Supplier<Object>> children = field.children().stream()
                    .map(child -> values(child, listDepth))
                    .toList();
            return () -> draw(children);
        }
        if (field.arrowType().isComplex()) {
            Supplier<Object> items = values(field.item(), listDepth + 1);
            int fixed = field.arrowType() instanceof ArrowType.FixedSizeList list ? list.getListSize() : 0;
            int shortest = random.nextInt(2);
            int spread = pick(listDepth == 0 ? List.of(1, 3, 3, 8) : List.of(1, 3));
            Supplier<Object> lengths = inRuns(() -> shortest + random.nextInt(spread));
            return () -> Stream.generate(items)
                    .limit(fixed > 0 ? fixed : (Integer) lengths.get())
                    .toList();
        }
        Supplier<Object> scalars = scalars(field.arrowType());
        if (random.nextInt(3) == 0) {
            List<Object> few =
                    Stream.generate(scalars).limit(pick(List.of(1, 2, 20, 100))).toList();
            return inRuns(() -> pick(few));
        }
        return inRuns(scalars);
    }

    private Supplier<Object> scalars(ArrowType type) {
        int bits = random.nextBoolean() ? Long.SIZE : 1 + random.nextInt(40);
        int size = pick(List.of(1, 3, 12, 12, 80));
        return switch (type.getTypeID()) {
            case Null -> () -> null;
            case Bool -> random::nextBoolean;
            case FloatingPoint -> () -> random.nextGaussian() * bits;
            case Decimal -> () -> BigDecimal.valueOf(random.nextLong() >> (Long.SIZE - bits));
            case FixedSizeBinary -> () -> bytes(((ArrowType.FixedSizeBinary) type).getByteWidth());
            case Binary, LargeBinary -> () -> bytes(random.nextInt(size * 8));
            case Utf8, LargeUtf8 ->
                () -> Stream.generate(() -> pick(WORDS))
                        .limit(random.nextInt(size + 1))
                        .collect(Collectors.joining(" "));
            default -> () -> random.nextLong() >>> (Long.SIZE - bits);
        };
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Sometimes repeats each value a random number of times. */
    private Supplier<Object> inRuns(Supplier<Object> source) {
        int longest = pick(List.of(1, 1, 1, 10, 700));
        return new Supplier<>() {
            private Object value;
            private int left;

            @Override
            public Object get() {
                if (left-- == 0) {
                    value = source.get();
                    left = random.nextInt(longest);
                }
                return value;
            }
        };
    }

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
