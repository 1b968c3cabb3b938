package io.flinklance.cli.internal.output;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** Turns a value into text: numbers in full, bytes in Base64, times in ISO 8601, and nested values as JSON. */
final class JsonValues {
    static final JsonFactory JSON = new JsonFactoryBuilder()
            .rootValueSeparator((String) null)
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .build();

    private JsonValues() {}

    static String text(@Nullable Object value) throws IOException {
        if (value == null) {
            return "NULL";
        }
        if (!isNested(value)) {
            return scalar(value);
        }
        StringWriter text = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(text)) {
            write(json, value);
        }
        return text.toString();
    }

    static void write(JsonGenerator json, @Nullable Object value) throws IOException {
        if (value == null) {
            json.writeNull();
        } else if (value instanceof Boolean flag) {
            json.writeBoolean(flag);
        } else if (value instanceof Number number && isFinite(number)) {
            json.writeNumber(scalar(number));
        } else if (!isNested(value)) {
            json.writeString(scalar(value));
        } else if (value instanceof Map<?, ?> map) {
            json.writeStartObject();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                json.writeFieldName(text(entry.getKey()));
                write(json, entry.getValue());
            }
            json.writeEndObject();
        } else if (value instanceof Row row) {
            json.writeStartObject();
            for (String name : Objects.requireNonNull(row.getFieldNames(true))) {
                json.writeFieldName(name);
                write(json, row.getField(name));
            }
            json.writeEndObject();
        } else {
            Object array = value instanceof List<?> list ? list.toArray() : value;
            json.writeStartArray();
            for (int i = 0; i < Array.getLength(array); i++) {
                write(json, Array.get(array, i));
            }
            json.writeEndArray();
        }
    }

    private static boolean isFinite(Number number) {
        return !(number instanceof Double || number instanceof Float) || Double.isFinite(number.doubleValue());
    }

    private static boolean isNested(Object value) {
        return value instanceof Map
                || value instanceof List
                || value instanceof Row
                || (value.getClass().isArray() && !(value instanceof byte[]));
    }

    private static String scalar(Object value) {
        if (value instanceof byte[] bytes) {
            return Base64.getEncoder().encodeToString(bytes);
        } else if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        } else if (value instanceof LocalDateTime dateTime) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(dateTime);
        } else if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        }
        return value.toString();
    }
}
