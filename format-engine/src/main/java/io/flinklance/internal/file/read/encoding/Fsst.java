package io.flinklance.internal.file.read.encoding;

import static io.flinklance.internal.file.read.io.Damage.check;

import com.google.protobuf.ByteString;
import io.flinklance.internal.arrow.Unchecked;
import io.flinklance.internal.file.read.io.Damage;
import io.flinklance.internal.file.read.io.Scratch;
import io.flinklance.internal.file.read.io.Slice;
import java.util.Arrays;
import java.util.Objects;

/** Expands strings in which each byte stands for a symbol of up to eight bytes, or says that the next byte is itself. */
public final class Fsst {
    private static final int MAGIC = 0x46535354;
    private static final int PIECE_CODES = 2048;

    /** A code after an escape has this added, and so finds itself as a symbol. The escape, 255, is an empty one. */
    private static final int ESCAPED = 256;

    private final boolean enabled;
    private final long[] symbols = new long[2 * ESCAPED];
    private final long[] lengths = new long[2 * ESCAPED];
    private final Scratch output = new Scratch();
    private final Scratch positions = new Scratch();
    private int escaped;

    /** The table is a header (symbol count, whether it was used, magic), the symbols, and then their lengths. */
    public Fsst(ByteString symbolTable) {
        Slice table = Slice.of(symbolTable);
        check(table.number(4, Integer.BYTES) == MAGIC, "an FSST table has the wrong header");
        this.enabled = (table.number(3, 1) & 1) != 0;
        int count = (int) table.number(0, 1);
        for (int code = 0; code < count; code++) {
            symbols[code] = table.number(Long.BYTES * (code + 1L), Long.BYTES);
            lengths[code] =
                    Damage.atMost(table.number(Long.BYTES * (count + 1L) + code, 1), Long.BYTES, "a symbol's length");
        }
        for (int literal = 0; literal < ESCAPED; literal++) {
            symbols[ESCAPED + literal] = literal;
            lengths[ESCAPED + literal] = 1;
        }
    }

    /**
     * Decodes all codes as one stream and then looks up where each value began, which spares a mispredicted branch per
     * value. The result is overwritten by the next call.
     */
    public Values.Variable expand(Values.Variable packed) {
        if (!enabled) {
            return packed;
        }
        int count = packed.size();
        int[] packedStarts = packed.starts();
        int[] starts = output.ints(count + 1L);
        int end = packedStarts[count];
        int length = 0;
        int value = 0;
        escaped = 0;
        for (int at = packedStarts[0]; at < end; ) {
            int piece = Math.min(PIECE_CODES, end - at);
            int[] textPositions = positions.ints(piece);
            byte[] text = output.bytes(length + (long) piece * Long.BYTES);
            length = expand(packed.data().slice(at, piece), text, length, textPositions);
            for (; packedStarts[value] < at + piece; value++) {
                starts[value] = textPositions[packedStarts[value] - at];
            }
            at += piece;
        }
        check(escaped == 0, "an FSST string ends in an escape");
        Arrays.fill(starts, value, count + 1, length);
        return new Values.Variable(new Slice(output.bytes(length), 0, length), starts, count);
    }

    /** Notes where each code's text starts, and returns where the text ends. */
    private int expand(Slice codes, byte[] text, int start, int[] textPositions) {
        // The loops check no bounds: no symbol is longer than a word, and the tables have an entry for every code.
        Objects.checkFromIndexSize(codes.offset(), codes.length(), codes.array().length);
        Objects.checkFromIndexSize(start, (long) codes.length() * Long.BYTES, text.length);
        return escaped == 0 && !hasEscape(codes.array(), codes.offset(), codes.length())
                ? expandPlain(codes.array(), codes.offset(), codes.length(), text, start, textPositions)
                : expandEscaped(codes.array(), codes.offset(), codes.length(), text, start, textPositions);
    }

    private int expandPlain(byte[] codes, int from, int count, byte[] text, int start, int[] textPositions) {
        long[] symbols = this.symbols;
        long[] lengths = this.lengths;
        long length = start;
        for (int i = 0; i < count; i++) {
            long code = codes[from + i] & 0xFFL;
            textPositions[i] = (int) length;
            Unchecked.setLong(text, length, Unchecked.get(symbols, code));
            length += Unchecked.get(lengths, code);
        }
        return (int) length;
    }

    /** Expands codes that include escapes, without branching on the data. */
    private int expandEscaped(byte[] codes, int from, int count, byte[] text, int start, int[] textPositions) {
        long[] symbols = this.symbols;
        long[] lengths = this.lengths;
        long length = start;
        long state = escaped;
        for (int i = 0; i < count; i++) {
            long code = codes[from + i] & 0xFFL;
            long index = code | state;
            state = (code + 1) & ESCAPED & ~state;
            textPositions[i] = (int) length;
            Unchecked.setLong(text, length, Unchecked.get(symbols, index));
            length += Unchecked.get(lengths, index);
        }
        escaped = (int) state;
        return (int) length;
    }

    private static boolean hasEscape(byte[] codes, int from, int count) {
        long found = 0;
        int words = count / Long.BYTES;
        for (int i = 0; i < words; i++) {
            long word = Unchecked.getLong(codes, from + (long) i * Long.BYTES);
            found |= (~word - 0x0101010101010101L) & word;
        }
        for (int i = words * Long.BYTES; i < count; i++) {
            found |= (codes[from + i] & 0xFF) == 0xFF ? -1 : 0;
        }
        return (found & 0x8080808080808080L) != 0;
    }
}
