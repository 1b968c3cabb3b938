package io.flinklance.internal.file.write.encoding;

import com.google.protobuf.ByteString;
import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.write.io.ByteBuilder;
import io.flinklance.internal.file.write.vector.VariableValues;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A table of up to 255 symbols, arranged to find a long match with two independent look-ups. */
final class FsstTable {
    /** The size that Lance stores for any table. */
    static final int SERIALIZED_BYTES = 8 + 256 * 8 + 256;

    static final int ESCAPE = 255;

    private static final long HEADER = (0x46535354L << 32) | (1L << 24);
    private static final int SLOT_BITS = 10;
    private static final int LENGTH_SHIFT = 9;
    private static final int ESCAPED = 1 << 8;
    private static final char NO_SYMBOL = ESCAPE | ESCAPED | (1 << LENGTH_SHIFT);

    // A match holds a code, a flag for the escape code, and the bytes consumed.
    private final char[] byByte = new char[1 << 8];
    private final char[] byPair = new char[1 << 16];

    // A slot has two words: a symbol of three bytes or more, then its match above its count of unused bits.
    private final long[] slots = new long[2 << SLOT_BITS];
    private List<FsstSymbol> symbols = List.of();

    /** Takes symbols in order while there is room, passing over any whose slot is taken. */
    void setSymbols(List<FsstSymbol> candidates) {
        List<FsstSymbol> taken = new ArrayList<>();
        Arrays.fill(byByte, NO_SYMBOL);
        Arrays.fill(slots, 0);
        // An empty slot holds a word that hashes elsewhere, so that it never matches.
        slots[slot(0)] = 1;
        for (int i = 0; i < candidates.size() && taken.size() < ESCAPE; i++) {
            FsstSymbol symbol = candidates.get(i);
            if (symbol.length() == 1) {
                byByte[(int) symbol.bytes()] = match(taken.size(), 1);
            } else if (symbol.length() > 2) {
                int slot = slot(symbol.bytes());
                if (slots[slot + 1] != 0) {
                    continue;
                }
                slots[slot] = symbol.bytes();
                slots[slot + 1] = ((long) match(taken.size(), symbol.length()) << Byte.SIZE)
                        | (Long.SIZE - symbol.length() * Byte.SIZE);
            }
            taken.add(symbol);
        }
        for (int at = 0; at < byPair.length; at += byByte.length) {
            System.arraycopy(byByte, 0, byPair, at, byByte.length);
        }
        for (int code = 0; code < taken.size(); code++) {
            if (taken.get(code).length() == 2) {
                byPair[(int) taken.get(code).bytes()] = match(code, 2);
            }
        }
        symbols = taken;
    }

    List<FsstSymbol> symbols() {
        return symbols;
    }

    private static char match(int code, int length) {
        return (char) (code | (length << LENGTH_SHIFT));
    }

    static int code(int match) {
        return match & 0xFF;
    }

    static int length(int match) {
        return match >>> LENGTH_SHIFT;
    }

    /** Hashes the first three bytes: the multiplier's eight low zeros push out the fourth. */
    private static int slot(long word) {
        return 2 * (((int) word * 0x9E377900) >>> (Integer.SIZE - SLOT_BITS));
    }

    /** Returns the best match for the start of a word, however many of its bytes belong to the value. */
    private static int find(long word, long[] slots, char[] byPair) {
        int slot = slot(word);
        int entry = (int) slots[slot + 1];
        int longMatch = entry >>> Byte.SIZE;
        int shortMatch = byPair[(int) word & (byPair.length - 1)];
        return (word ^ slots[slot]) << entry == 0 ? longMatch : shortMatch;
    }

    /** Returns the best match for the start of a word of which {@code available} bytes count. */
    int find(long word, int available) {
        int match = find(word, slots, byPair);
        if (length(match) > available) {
            return available > 1 ? byPair[(int) word & 0xFFFF] : byByte[(int) word & 0xFF];
        }
        return match;
    }

    void compress(VariableValues values, VariableValues out) {
        byte[] source = values.data().array();
        int[] offsets = values.offsets();
        for (int value = 0; value < values.count(); value += 2) {
            boolean paired = value + 1 < values.count();
            compressTwo(source, offsets[value], offsets[value + 1], offsets[value + (paired ? 2 : 1)], paired, out);
        }
    }

    /**
     * Each match waits for the one before it, so two values in step go faster than one after the
     * other. The second is written out of the first one's reach and then moved up.
     */
    private void compressTwo(byte[] source, int start, int middle, int end, boolean paired, VariableValues values) {
        ByteBuilder data = values.data();
        data.reserve(2L * (end - start));
        byte[] target = data.array();
        int out = data.size();
        int gap = 2 * (middle - start);
        int secondStart = out + gap;
        int first = start;
        int second = middle;
        while (true) {
            int firstMatch = find(LittleEndian.getLong(source, first), slots, byPair);
            int secondMatch = find(LittleEndian.getLong(source, second), slots, byPair);
            int firstNext = first + length(firstMatch);
            int secondNext = second + length(secondMatch);
            if (((middle - firstNext) | (end - secondNext) | -((firstMatch | secondMatch) & ESCAPED)) < 0) {
                break;
            }
            target[out] = (byte) firstMatch;
            target[out + gap] = (byte) secondMatch;
            out++;
            first = firstNext;
            second = secondNext;
        }
        data.resize(compress(source, first, middle, target, out));
        values.endValue();
        if (paired) {
            values.append(target, secondStart, compress(source, second, end, target, out + gap) - secondStart);
        }
    }

    private int compress(byte[] source, int from, int to, byte[] target, int start) {
        int out = start;
        for (int at = from; at < to; ) {
            int match = find(LittleEndian.getLong(source, at), to - at);
            target[out++] = (byte) match;
            if ((match & ESCAPED) != 0) {
                target[out++] = source[at];
            }
            at += length(match);
        }
        return out;
    }

    ByteString serialize() {
        ByteBuffer table = ByteBuffer.allocate(SERIALIZED_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        table.putLong(HEADER | symbols.size());
        symbols.forEach(symbol -> table.putLong(symbol.bytes()));
        symbols.forEach(symbol -> table.put((byte) symbol.length()));
        return ByteString.copyFrom(table.array());
    }
}
