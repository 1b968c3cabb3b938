package io.flinklance.internal.file.write.io;

import io.flinklance.internal.file.LittleEndian;
import org.apache.arrow.memory.ArrowBuf;

/** Searches and appends to bitmaps that hold their lowest bit first, as Arrow and Lance both do. */
public final class Bitmaps {
    private Bitmaps() {}

    /** Returns the first position in [from, to) whose bit has the wanted value, or {@code to}. */
    public static int next(ArrowBuf bitmap, boolean wanted, int from, int to) {
        long flip = wanted ? 0 : -1;
        int at = from;
        while (at < to) {
            int skipped = at & 7;
            boolean wholeWord = to - at >= Long.SIZE;
            long bits = wholeWord ? bitmap.getLong(at >>> 3) ^ flip : (bitmap.getByte(at >>> 3) ^ flip) & 0xFF;
            bits >>>= skipped;
            if (bits != 0) {
                return Math.min(to, at + Long.numberOfTrailingZeros(bits));
            }
            at += (wholeWord ? Long.SIZE : Byte.SIZE) - skipped;
        }
        return to;
    }

    /** Appends equal bits to a bitmap that is {@code length} bits long. */
    public static void appendRepeated(ByteBuilder target, long length, boolean bit, long count) {
        for (long done = 0; done < count; done += Integer.SIZE) {
            appendWord(target, length + done, bit ? -1 : 0, count - done);
        }
    }

    public static void append(ByteBuilder target, long length, byte[] source, long from, long count) {
        for (long done = 0; done < count; done += Integer.SIZE) {
            long at = from + done;
            appendWord(
                    target, length + done, LittleEndian.getLong(source, (int) (at >>> 3)) >>> (at & 7), count - done);
        }
    }

    public static void append(ByteBuilder target, long length, ArrowBuf source, long from, long count) {
        for (long done = 0; done < count; ) {
            long at = from + done;
            long taken = Math.min(Byte.SIZE - (at & 7), count - done);
            appendWord(target, length + done, source.getByte(at >>> 3) >>> (at & 7), taken);
            done += taken;
        }
    }

    /** Appends a range as a bitmap of its own, starting at the next whole byte. */
    public static void appendAligned(ByteBuilder target, ByteBuilder source, long from, long count) {
        append(target, (long) target.size() * Byte.SIZE, source.array(), from, count);
    }

    private static void appendWord(ByteBuilder target, long length, long word, long available) {
        int count = (int) Math.min(Integer.SIZE, available);
        int used = (int) (length & 7);
        long bits = (word & ((1L << count) - 1)) << used;
        if (used != 0) {
            target.resize(target.size() - 1);
            bits |= target.array()[target.size()] & 0xFF;
        }
        target.putUnsigned(bits, (used + count + 7) / 8);
    }
}
