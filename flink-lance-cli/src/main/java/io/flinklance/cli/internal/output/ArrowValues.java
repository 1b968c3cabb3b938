package io.flinklance.cli.internal.output;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DateMilliVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float2Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.complex.BaseListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** Reads a value for printing. Arrow's own {@code getObject} gives raw numbers for several types and drops null fields. */
final class ArrowValues {
    private ArrowValues() {}

    static @Nullable Object get(FieldVector vector, int row) {
        if (vector.isNull(row)) {
            return null;
        }
        ArrowType type = vector.getField().getType();
        if (type instanceof ArrowType.Timestamp timestamp) {
            Instant instant = Instant.EPOCH.plus(((TimeStampVector) vector).get(row), unit(timestamp.getUnit()));
            return timestamp.getTimezone() == null ? LocalDateTime.ofInstant(instant, ZoneOffset.UTC) : instant;
        }
        if (type instanceof ArrowType.Time time) {
            long ticks = time.getBitWidth() == 32
                    ? vector.getDataBuffer().getInt(4L * row)
                    : vector.getDataBuffer().getLong(8L * row);
            return LocalTime.MIDNIGHT.plus(ticks, unit(time.getUnit()));
        }
        return switch (vector.getMinorType()) {
            case UINT1, UINT2, UINT4 -> ((BaseIntVector) vector).getValueAsLong(row);
            case UINT8 -> ((UInt8Vector) vector).getObjectNoOverflow(row);
            case FLOAT2 -> ((Float2Vector) vector).getValueAsFloat(row);
            case DATEDAY -> LocalDate.ofEpochDay(((DateDayVector) vector).get(row));
            case DATEMILLI ->
                LocalDate.ofInstant(Instant.ofEpochMilli(((DateMilliVector) vector).get(row)), ZoneOffset.UTC);
            case STRUCT -> struct((StructVector) vector, row);
            case MAP -> map((MapVector) vector, row);
            case LIST, FIXED_SIZE_LIST -> {
                BaseListVector list = (BaseListVector) vector;
                yield items(vector, list.getElementStartIndex(row), list.getElementEndIndex(row));
            }
            case LARGELIST -> {
                LargeListVector list = (LargeListVector) vector;
                yield items(vector, list.getElementStartIndex(row), list.getElementEndIndex(row));
            }
            default -> vector.getObject(row);
        };
    }

    private static List<@Nullable Object> items(FieldVector list, long from, long to) {
        FieldVector items = list.getChildrenFromFields().get(0);
        List<@Nullable Object> values = new ArrayList<>();
        for (int i = Math.toIntExact(from); i < to; i++) {
            values.add(get(items, i));
        }
        return values;
    }

    private static Map<String, @Nullable Object> struct(StructVector struct, int row) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        for (FieldVector child : struct.getChildrenFromFields()) {
            values.put(child.getName(), get(child, row));
        }
        return values;
    }

    private static Map<@Nullable Object, @Nullable Object> map(MapVector map, int row) {
        List<FieldVector> entries = map.getDataVector().getChildrenFromFields();
        Map<@Nullable Object, @Nullable Object> values = new LinkedHashMap<>();
        for (int i = map.getElementStartIndex(row); i < map.getElementEndIndex(row); i++) {
            values.put(get(entries.get(0), i), get(entries.get(1), i));
        }
        return values;
    }

    private static ChronoUnit unit(TimeUnit unit) {
        return switch (unit) {
            case SECOND -> ChronoUnit.SECONDS;
            case MILLISECOND -> ChronoUnit.MILLIS;
            case MICROSECOND -> ChronoUnit.MICROS;
            case NANOSECOND -> ChronoUnit.NANOS;
        };
    }
}
