package io.flinklance.internal.file.read.vector;

import io.flinklance.internal.file.LittleEndian;
import io.flinklance.internal.file.read.io.ByteSource;
import io.flinklance.internal.file.read.io.Slice;
import java.util.Arrays;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** A growing row of bits, all clear at first. It costs nothing until one is set. */
public final class Bits {
    private long[] words = {};
    private int usedWords;

    boolean get(int index) {
        return (word(index >>> 6) & (1L << index)) != 0;
    }

    public void set(int index) {
        or(index, 1);
    }

    /** Sets, from the index on, the bits that are set in the word. */
    public void or(int index, long bits) {
        if (bits == 0) {
            return;
        }
        int word = index >>> 6;
        if (word + 2 > words.length) {
            words = Arrays.copyOf(words, Math.max(word + 2, words.length * 2));
        }
        usedWords = Math.max(usedWords, word + 2);
        words[word] |= bits << index;
        words[word + 1] |= (bits >>> 1) >>> ~index;
    }

    public void setRange(int from, int count) {
        for (int done = 0; done < count; done += Math.min(Long.SIZE, count - done)) {
            or(from + done, lowBits(count - done));
        }
    }

    /** Sets a bit for each bit of the bitmap that equals the given one. */
    public void setWhere(int index, boolean bit, ByteSource bitmap, long firstBit, int count) {
        int shift = (int) (firstBit & 7);
        Slice source = bitmap.slice(firstBit >>> 3, (shift + (long) count + 7) >>> 3);
        byte[] bytes = source.array();
        int end = source.offset() + source.length();
        // Seven bytes at a time leave room for the shift.
        int at = source.offset();
        for (int done = 0; done < count; done += Math.min(56, count - done), at += 7) {
            long word = 0;
            if (at + Long.BYTES <= end) {
                word = LittleEndian.getLong(bytes, at);
            } else {
                for (int i = at; i < end; i++) {
                    word |= (bytes[i] & 0xFFL) << (8 * (i - at));
                }
            }
            or(index + done, ((bit ? word : ~word) >>> shift) & lowBits(Math.min(56, count - done)));
        }
    }

    boolean containsAll(Bits other) {
        for (int i = 0; i < other.usedWords; i++) {
            if ((other.words[i] & ~word(i)) != 0) {
                return false;
            }
        }
        return true;
    }

    /** Returns the first {@code count} bits, or their opposites, as an Arrow bitmap that the caller closes. */
    ArrowBuf toArrow(int count, boolean inverted, BufferAllocator allocator) {
        int wordCount = (int) ((count + 63L) >>> 6);
        ArrowBuf bitmap = allocator.buffer((long) wordCount * Long.BYTES);
        int first = 0;
        if (inverted && usedWords == 0 && wordCount > 0) {
            first = wordCount - 1;
            bitmap.setOne(0L, (long) first * Long.BYTES);
        }
        for (int i = first; i < wordCount; i++) {
            bitmap.setLong((long) i * Long.BYTES, (inverted ? ~word(i) : word(i)) & lowBits(count - i * Long.SIZE));
        }
        return bitmap;
    }

    void clear() {
        Arrays.fill(words, 0, usedWords, 0);
        usedWords = 0;
    }

    private long word(int index) {
        return index < usedWords ? words[index] : 0;
    }

    private static long lowBits(int count) {
        return count >= Long.SIZE ? -1L : (1L << count) - 1;
    }
}
