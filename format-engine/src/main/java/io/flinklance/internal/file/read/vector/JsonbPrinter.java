package io.flinklance.internal.file.read.vector;

import static io.flinklance.internal.file.read.io.Damage.check;

import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.NumberOutput;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import java.math.BigDecimal;
import java.math.BigInteger;

/**
 * Prints JSONB as Lance does: without spaces and with keys in their stored order. A container is a big-endian header (kind
 * and count), an entry (kind and length) per key and per value, and then their bytes.
 */
final class JsonbPrinter {
    /** The limit is that of the parser which writes JSON columns. */
    private static final int MAX_DEPTH = StreamReadConstraints.DEFAULT_MAX_DEPTH;

    private static final int SCALAR = 1;
    private static final int OBJECT = 2;
    private static final int ARRAY = 4;

    private static final int NULL = 0;
    private static final int STRING = 1;
    private static final int NUMBER = 2;
    private static final int FALSE = 3;
    private static final int TRUE = 4;
    private static final int CONTAINER = 5;

    private final Scratch text = new Scratch();
    private int length;

    /** The result is overwritten by the next call. */
    Slice print(Slice jsonb) {
        length = 0;
        container(jsonb, 0);
        return new Slice(text.bytes(length), 0, length);
    }

    private void container(Slice bytes, int depth) {
        check(depth < MAX_DEPTH, "a JSON value is nested too deeply");
        int header = word(bytes, 0);
        int count = header & 0x1FFFFFFF;
        switch (header >>> 29) {
            case SCALAR -> element(bytes, 1, 8, depth);
            case ARRAY -> array(bytes, count, depth);
            case OBJECT -> object(bytes, count, depth);
            default -> throw Damage.of("a JSON value has an unknown header");
        }
    }

    private void array(Slice bytes, int count, int depth) {
        put('[');
        long at = 4 + 4L * count;
        for (int i = 0; i < count; i++) {
            if (i > 0) {
                put(',');
            }
            at += element(bytes, 1 + i, at, depth);
        }
        put(']');
    }

    private void object(Slice bytes, int count, int depth) {
        put('{');
        long keyAt = 4 + 8L * count;
        long valueAt = keyAt;
        for (int i = 0; i < count; i++) {
            valueAt += lengthOf(word(bytes, 1 + i));
        }
        for (int i = 0; i < count; i++) {
            if (i > 0) {
                put(',');
            }
            keyAt += element(bytes, 1 + i, keyAt, depth);
            put(':');
            valueAt += element(bytes, 1 + count + i, valueAt, depth);
        }
        put('}');
    }

    /** Prints the element that an entry describes and returns its stored length. */
    private int element(Slice container, int entryIndex, long at, int depth) {
        int entry = word(container, entryIndex);
        Slice bytes = container.slice(at, lengthOf(entry));
        switch (entry >>> 28) {
            case NULL -> put("null");
            case FALSE -> put("false");
            case TRUE -> put("true");
            case STRING -> string(bytes);
            case NUMBER -> put(number(bytes));
            case CONTAINER -> container(bytes, depth + 1);
            default -> throw Damage.unknown("kind of JSON value");
        }
        return bytes.length();
    }

    private void string(Slice bytes) {
        put('"');
        for (int i = 0; i < bytes.length(); i++) {
            int next = bytes.array()[bytes.offset() + i] & 0xFF;
            switch (next) {
                case '"' -> put("\\\"");
                case '\\' -> put("\\\\");
                case '\b' -> put("\\b");
                case '\f' -> put("\\f");
                case '\n' -> put("\\n");
                case '\r' -> put("\\r");
                case '\t' -> put("\\t");
                default -> {
                    if (next < ' ') {
                        put(String.format("\\u%04x", next));
                    } else {
                        put(next);
                    }
                }
            }
        }
        put('"');
    }

    /** The first byte says: zero, NaN, two infinities, signed, unsigned, double or decimal. */
    private static String number(Slice bytes) {
        int kind = (int) bytes.number(0, 1);
        if (kind == 0x00) {
            return "0";
        }
        if (kind == 0x10 || kind == 0x20 || kind == 0x30) {
            return "null";
        }
        int size = bytes.length() - 1;
        check(size > 0 && size <= 34, "a JSON number has an impossible length");
        int at = bytes.offset() + 1;
        return switch (kind) {
            case 0x40 -> new BigInteger(bytes.array(), at, size).toString();
            case 0x50 -> new BigInteger(1, bytes.array(), at, size).toString();
            case 0x60 -> floating(Double.longBitsToDouble(Long.reverseBytes(bytes.number(1, Long.BYTES))));
            // The digits fill 8, 16 or 32 bytes, and the scale comes last.
            case 0x70 ->
                new BigDecimal(new BigInteger(bytes.array(), at, Integer.highestOneBit(size)), (int)
                                bytes.number(size, 1))
                        .toPlainString();
            default -> throw Damage.unknown("kind of JSON number");
        };
    }

    /** Returns the shortest digits that read back as the same double, with an exponent only far from 1. */
    private static String floating(double value) {
        if (value == 0 || !Double.isFinite(value)) {
            return value == 0 ? Double.toString(value) : "null";
        }
        BigDecimal shortest = new BigDecimal(NumberOutput.toString(value, true)).stripTrailingZeros();
        int exponent = shortest.precision() - shortest.scale() - 1;
        if (exponent >= -5 && exponent < 16) {
            return shortest.toPlainString() + (shortest.scale() > 0 ? "" : ".0");
        }
        return shortest.scaleByPowerOfTen(-exponent).toPlainString() + (exponent > 0 ? "e+" : "e") + exponent;
    }

    private static int word(Slice bytes, int index) {
        return Integer.reverseBytes((int) bytes.number(4L * index, Integer.BYTES));
    }

    private static int lengthOf(int entry) {
        return entry & 0x0FFFFFFF;
    }

    private void put(String ascii) {
        for (int i = 0; i < ascii.length(); i++) {
            put(ascii.charAt(i));
        }
    }

    private void put(int next) {
        text.bytes(length + 1L)[length] = (byte) next;
        length++;
    }
}
