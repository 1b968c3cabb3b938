package io.flinklance.internal.schema;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** Parses Lance's logical type strings, and spells them for Arrow types. */
final class TypeNames {
    /** The names of the time units, in the order of {@link TimeUnit}. */
    private static final List<String> UNITS = List.of("s", "ms", "us", "ns");

    private static final Map<String, LanceType> TYPES = new HashMap<>();
    private static final Map<ArrowType, String> NAMES = new HashMap<>();

    static {
        define("null", ArrowType.Null.INSTANCE);
        define("bool", ArrowType.Bool.INSTANCE);
        for (int bits = 8; bits <= 64; bits *= 2) {
            define("int" + bits, new ArrowType.Int(bits, true));
            define("uint" + bits, new ArrowType.Int(bits, false));
        }
        define("halffloat", new ArrowType.FloatingPoint(FloatingPointPrecision.HALF));
        define("float", new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE));
        define("double", new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE));
        define("string", ArrowType.Utf8.INSTANCE);
        define("large_string", ArrowType.LargeUtf8.INSTANCE);
        define("binary", ArrowType.Binary.INSTANCE);
        define("large_binary", ArrowType.LargeBinary.INSTANCE);
        define("date32:day", new ArrowType.Date(DateUnit.DAY));
        define("date64:ms", new ArrowType.Date(DateUnit.MILLISECOND));
        for (TimeUnit unit : TimeUnit.values()) {
            int bits = unit.compareTo(TimeUnit.MILLISECOND) <= 0 ? 32 : 64;
            define("time" + bits + ":" + nameOf(unit), new ArrowType.Time(unit, bits));
            define("duration:" + nameOf(unit), new ArrowType.Duration(unit));
        }
        List.of(new LanceType.Struct(), new LanceType.MapOf(), LanceType.Scalar.JSON, LanceType.Scalar.BFLOAT16)
                .forEach(type -> TYPES.put(type.toString(), type));
    }

    private TypeNames() {}

    private static void define(String name, ArrowType type) {
        TYPES.put(name, new LanceType.Scalar(name, type));
        NAMES.put(type, name);
    }

    static LanceType parse(String text, int depth) {
        LanceType type = TYPES.get(text);
        try {
            type = type != null || depth > Limits.MAX_NESTING ? type : parseParts(text, depth);
        } catch (NumberFormatException | IndexOutOfBoundsException e) {
            return new LanceType.Unknown(text, true);
        }
        // A type that would be printed in another spelling is unknown, so that no commit changes a stored string.
        return type != null && type.toString().equals(text) ? type : new LanceType.Unknown(text, false);
    }

    private static @Nullable LanceType parseParts(String text, int depth) {
        List<String> parts = List.of(text.split(":", -1));
        int last = parts.size() - 1;
        return switch (parts.get(0)) {
            case "list", "list.struct", "large_list", "large_list.struct" ->
                new LanceType.ListOf(text.startsWith("large"), text.endsWith("struct"));
            case "fixed_size_list" ->
                last < 2 ? null : new LanceType.FixedList(inner(parts, last, depth), size(parts.get(last)));
            case "dict" -> {
                LanceType value = inner(parts, Math.max(last - 1, 1), depth);
                yield !(value instanceof LanceType.Dictionary)
                                && TYPES.get(parts.get(last - 1)) instanceof LanceType.Scalar index
                                && index.arrowType() instanceof ArrowType.Int integer
                        ? new LanceType.Dictionary(value, integer, Boolean.parseBoolean(parts.get(last)))
                        : null;
            }
            case "fixed_size_binary" ->
                last == 1 ? new LanceType.Scalar(text, new ArrowType.FixedSizeBinary(size(parts.get(1)))) : null;
            case "decimal" -> last == 3 ? decimal(text, parts) : null;
            case "timestamp" -> timestamp(text, text.split(":", 3));
            default -> null;
        };
    }

    private static LanceType inner(List<String> parts, int toExclusive, int depth) {
        return parse(String.join(":", parts.subList(1, toExclusive)), depth + 1);
    }

    private static int size(String text) {
        int size = Integer.parseInt(text);
        if (size < 0) {
            throw new NumberFormatException("negative size " + text);
        }
        return size;
    }

    private static @Nullable LanceType decimal(String text, List<String> parts) {
        int bits = Integer.parseInt(parts.get(1));
        int precision = Integer.parseInt(parts.get(2));
        int largest = bits == 128 ? 38 : bits == 256 ? 76 : 0;
        return precision < 1 || precision > largest
                ? null
                : new LanceType.Scalar(text, new ArrowType.Decimal(precision, Byte.parseByte(parts.get(3)), bits));
    }

    private static @Nullable LanceType timestamp(String text, String[] parts) {
        int unit = UNITS.indexOf(parts[1]);
        String zone = parts[2].equals("-") ? null : parts[2];
        return unit < 0 ? null : new LanceType.Scalar(text, new ArrowType.Timestamp(TimeUnit.values()[unit], zone));
    }

    /** Returns Arrow's own spelling, which Lance does not know, for a type that has children or no Lance name. */
    static String nameOf(ArrowType type) {
        if (type instanceof ArrowType.FixedSizeBinary binary) {
            return "fixed_size_binary:" + binary.getByteWidth();
        }
        if (type instanceof ArrowType.Decimal decimal) {
            return "decimal:" + decimal.getBitWidth() + ":" + decimal.getPrecision() + ":" + decimal.getScale();
        }
        if (type instanceof ArrowType.Timestamp timestamp) {
            String zone = timestamp.getTimezone();
            return "timestamp:" + nameOf(timestamp.getUnit()) + ":" + (zone == null || zone.isEmpty() ? "-" : zone);
        }
        return Objects.requireNonNullElseGet(NAMES.get(type), type::toString);
    }

    private static String nameOf(TimeUnit unit) {
        return UNITS.get(unit.ordinal());
    }
}
