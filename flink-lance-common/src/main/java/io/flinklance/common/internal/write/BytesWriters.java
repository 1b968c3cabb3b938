package io.flinklance.common.internal.write;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.flinklance.internal.arrow.Utf8Codec;
import io.flinklance.internal.schema.Limits;
import java.io.IOException;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;

/** These writers fill string and binary columns. */
final class BytesWriters {
    private BytesWriters() {}

    private abstract static class VariableWidthWriter extends OffsetsWriter {
        final Block data = block();

        VariableWidthWriter(WriteTarget target) {
            super(target);
        }

        /** Makes room for a value, and returns where the value goes. */
        final int append(int index, int length) {
            if (length > Limits.MAX_VALUE_BYTES) {
                throw rejected("got a value of " + length + " bytes, and the limit is " + Limits.MAX_VALUE_BYTES + ".");
            }
            int start = start(index);
            long needed = (long) start + length;
            if (needed > data.capacity()) {
                data.reserve(Math.max(needed, Math.min(2 * data.capacity(), Integer.MAX_VALUE)));
            }
            end(index, start + length);
            context.variableBytes += length;
            return start;
        }
    }

    /** Flink does not check the bytes of its strings, but one that is not UTF-8 makes Lance refuse to scan the table. */
    static class StringWriter extends VariableWidthWriter {
        private static final long HIGH_BITS = 0x8080808080808080L;
        private static final int SHORT_BYTES = 256;

        StringWriter(WriteTarget target) {
            super(target);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            BinaryStringData text = (BinaryStringData) row.getString(position);
            int length = text.getSizeInBytes();
            int start = append(index, length);
            MemorySegment[] source = text.getSegments();
            if (length > SHORT_BYTES || source.length > 1) {
                data.put(start, source, text.getOffset(), length);
            } else if ((copyShort(source[0], text.getOffset(), data.address() + start, length) & HIGH_BITS) == 0) {
                return;
            }
            if (length > 0 && !Utf8Codec.isValid(data.bytes().slice(start, length))) {
                throw rejected("got a string that is not valid UTF-8. Decode it first, or store it as BYTES.");
            }
        }

        /** Returns the bits of all bytes together, which shows for free that a string is ASCII. */
        private static long copyShort(MemorySegment source, int offset, long target, int length) {
            long bits = 0;
            if (length < Long.BYTES) {
                for (int i = 0; i < length; i++) {
                    byte next = source.get(offset + i);
                    MemoryUtil.putByte(target + i, next);
                    bits |= next;
                }
                return bits;
            }
            int last = length - Long.BYTES;
            for (int i = 0; i < last; i += Long.BYTES) {
                long word = source.getLong(offset + i);
                MemoryUtil.putLong(target + i, word);
                bits |= word;
            }
            long word = source.getLong(offset + last);
            MemoryUtil.putLong(target + last, word);
            return bits | word;
        }
    }

    /** The file writer parses the text again, but can then only fail the whole batch. */
    static final class JsonWriter extends StringWriter {
        private final JsonFactory parsers = new JsonFactory();

        JsonWriter(WriteTarget target) {
            super(target);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            super.writeValue(row, position, index);
            if (!isOneDocument(row.getString(position).toString())) {
                throw rejected("holds JSON, but got a string that is not one JSON document, or has a number"
                        + " too large for a double.");
            }
        }

        private boolean isOneDocument(String text) {
            try (JsonParser parser = parsers.createParser(text)) {
                do {
                    JsonToken token = parser.nextToken();
                    if (token == null || (token.isNumeric() && Double.isInfinite(parser.getDoubleValue()))) {
                        return false;
                    }
                } while (!parser.getParsingContext().inRoot());
                return parser.nextToken() == null;
            } catch (IOException malformed) {
                return false;
            }
        }
    }

    static final class BinaryWriter extends VariableWidthWriter {
        BinaryWriter(WriteTarget target) {
            super(target);
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            byte[] bytes = row.getBinary(position);
            int start = append(index, bytes.length);
            MemoryUtil.copyToMemory(bytes, 0, data.address() + start, bytes.length);
        }
    }

    static final class FixedBinaryWriter extends FixedWidthWriter {
        FixedBinaryWriter(WriteTarget target, ArrowType.FixedSizeBinary stored) {
            super(target, stored.getByteWidth());
        }

        @Override
        void writeValue(RowData row, int position, int index) {
            byte[] bytes = row.getBinary(position);
            if (bytes.length != width) {
                throw rejected("holds exactly " + width + " bytes, but a row has " + bytes.length + ".");
            }
            MemoryUtil.copyToMemory(bytes, 0, address + (long) index * width, width);
        }
    }
}
