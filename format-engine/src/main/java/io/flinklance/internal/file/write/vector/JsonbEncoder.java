package io.flinklance.internal.file.write.vector;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.TextNode;
import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.schema.Limits;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * Writes JSONB. A container is a header, then a big-endian word with the kind and length of each
 * element, then the elements. An object lists its sorted keys before its values.
 */
final class JsonbEncoder {
    private static final ObjectReader PARSER = new ObjectMapper(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength(Limits.MAX_VALUE_BYTES)
                            .build())
                    .build())
            .reader()
            .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private static final int SCALAR = 0x20000000;
    private static final int OBJECT = 0x40000000;
    private static final int ARRAY = 0x80000000;

    private static final int NULL = 0;
    private static final int STRING = 0x10000000;
    private static final int NUMBER = 0x20000000;
    private static final int FALSE = 0x30000000;
    private static final int TRUE = 0x40000000;
    private static final int CONTAINER = 0x50000000;
    private static final int MAX_ELEMENT_BYTES = 0x0FFFFFFF;

    private static final int ZERO = 0;
    private static final int SIGNED = 0x40;
    private static final int UNSIGNED = 0x50;
    private static final int FLOAT = 0x60;

    private JsonbEncoder() {}

    static void encode(byte[] text, int length, ByteBuilder out) throws IOException {
        JsonNode document = PARSER.readTree(text, 0, length);
        if (document.isMissingNode()) {
            throw new IOException("it is empty");
        }
        if (document.isContainerNode()) {
            element(document, out);
        } else {
            container(SCALAR, List.of(document), out);
        }
    }

    private static void container(int header, List<JsonNode> elements, ByteBuilder out) throws IOException {
        putBigEndian(header, Integer.BYTES, out);
        int entry = out.extend((long) elements.size() * Integer.BYTES);
        for (JsonNode element : elements) {
            int start = out.size();
            int kind = element(element, out);
            if (out.size() - start > MAX_ELEMENT_BYTES) {
                throw new IOException("one of its elements is larger than 256 MB");
            }
            LittleEndian.setInt(out.array(), entry, Integer.reverseBytes(kind | (out.size() - start)));
            entry += Integer.BYTES;
        }
    }

    /** Writes an element's bytes and returns its kind. */
    private static int element(JsonNode node, ByteBuilder out) throws IOException {
        if (node.isContainerNode()) {
            List<JsonNode> elements = new ArrayList<>();
            if (node.isArray()) {
                node.forEach(elements::add);
            } else {
                List<String> keys = new ArrayList<>();
                node.fieldNames().forEachRemaining(keys::add);
                keys.sort(Comparator.comparing(JsonbEncoder::utf8, Arrays::compareUnsigned));
                keys.forEach(key -> elements.add(TextNode.valueOf(key)));
                keys.forEach(key -> elements.add(node.get(key)));
            }
            container((node.isArray() ? ARRAY : OBJECT) | node.size(), elements, out);
            return CONTAINER;
        }
        if (node.isTextual()) {
            byte[] bytes = utf8(node.textValue());
            out.put(bytes, 0, bytes.length);
            return STRING;
        }
        if (node.isNumber()) {
            number(node, out);
            return NUMBER;
        }
        return node.isNull() ? NULL : node.booleanValue() ? TRUE : FALSE;
    }

    private static void number(JsonNode node, ByteBuilder out) throws IOException {
        BigInteger integer = node.isIntegralNumber() ? node.bigIntegerValue() : null;
        int bits = integer == null ? Integer.MAX_VALUE : integer.bitLength() + (integer.signum() < 0 ? 1 : 0);
        if (integer == null || bits > Long.SIZE) {
            if (Double.isInfinite(node.doubleValue())) {
                throw new IOException("one of its numbers is too large for a double");
            }
            out.putByte(FLOAT);
            putBigEndian(Double.doubleToRawLongBits(node.doubleValue()), Long.BYTES, out);
        } else if (integer.signum() == 0) {
            out.putByte(ZERO);
        } else {
            out.putByte(integer.signum() < 0 ? SIGNED : UNSIGNED);
            putBigEndian(integer.longValue(), bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8, out);
        }
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static void putBigEndian(long value, int width, ByteBuilder out) {
        out.putUnsigned(Long.reverseBytes(value << (Long.SIZE - width * Byte.SIZE)), width);
    }
}
