package io.flinklance.internal.arrow;

import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.util.MemoryUtil;

/**
 * An Arrow buffer for many short copies, with one bounds check for each. Arrow's accessors and the JDK's views cost more
 * than such a copy does. The caller keeps the buffer open meanwhile.
 */
record RawBuffer(long address, long size) {
    /** Bits are copied a word at a time, less the room for their place in the first byte. */
    private static final int STEP_BITS = Long.SIZE - Byte.SIZE;

    static RawBuffer of(ArrowBuf buffer) {
        return new RawBuffer(buffer.memoryAddress(), buffer.capacity());
    }

    private long at(long position, long length) {
        return address + Objects.checkFromIndexSize(position, length, size);
    }

    int offset(int index, boolean large) {
        return large
                ? (int) MemoryUtil.getLong(at((long) index * Long.BYTES, Long.BYTES))
                : MemoryUtil.getInt(at((long) index * Integer.BYTES, Integer.BYTES));
    }

    /** Sets offsets to those of the source plus the shift. */
    void putOffsets(int index, RawBuffer source, int start, int count, int shift, boolean large) {
        long width = large ? Long.BYTES : Integer.BYTES;
        long from = source.at(start * width, count * width);
        long to = at(index * width, count * width);
        // An offset and its sum are never negative, so one addition can shift two small ones.
        long shifts = large ? shift : ((long) shift << Integer.SIZE) + shift;
        long words = count * width & -Long.BYTES;
        for (long done = 0; done < words; done += Long.BYTES) {
            MemoryUtil.putLong(to + done, MemoryUtil.getLong(from + done) + shifts);
        }
        if (words < count * width) {
            MemoryUtil.putInt(to + words, MemoryUtil.getInt(from + words) + shift);
        }
    }

    void putBytes(long position, RawBuffer source, long start, long count) {
        long from = source.at(start, count);
        long to = at(position, count);
        if (count == Long.BYTES) {
            MemoryUtil.putLong(to, MemoryUtil.getLong(from));
        } else if (count == Integer.BYTES) {
            MemoryUtil.putInt(to, MemoryUtil.getInt(from));
        } else {
            MemoryUtil.copyMemory(from, to, count);
        }
    }

    void putBits(int index, RawBuffer source, int start, int count) {
        if ((index | start | count) % Byte.SIZE == 0) {
            putBytes(index / Byte.SIZE, source, start / Byte.SIZE, count / Byte.SIZE);
            return;
        }
        for (int done = 0; done < count; ) {
            int read = start + done;
            int written = index + done;
            if (count - done >= Long.SIZE) {
                long to = at(written >>> 3, Long.BYTES);
                long mask = ((1L << STEP_BITS) - 1) << (written & 7);
                long bits = MemoryUtil.getLong(source.at(read >>> 3, Long.BYTES)) >>> (read & 7) << (written & 7);
                MemoryUtil.putLong(to, (MemoryUtil.getLong(to) & ~mask) | (bits & mask));
                done += STEP_BITS;
            } else {
                long to = at(written >>> 3, 1);
                int length = Math.min(count - done, Byte.SIZE - Math.max(read & 7, written & 7));
                int mask = ((1 << length) - 1) << (written & 7);
                int bits = MemoryUtil.getByte(source.at(read >>> 3, 1)) >> (read & 7) << (written & 7);
                MemoryUtil.putByte(to, (byte) ((MemoryUtil.getByte(to) & ~mask) | (bits & mask)));
                done += length;
            }
        }
    }

    /** Whether the first bits are all set. */
    boolean allSet(int count) {
        int words = count / Long.SIZE;
        long first = at(0, (count + 7L) / Byte.SIZE);
        long all = -1;
        for (int word = 0; word < words; word++) {
            all &= MemoryUtil.getLong(first + (long) word * Long.BYTES);
        }
        for (int bit = words * Long.SIZE; bit < count; bit += Byte.SIZE) {
            all &= MemoryUtil.getByte(first + bit / Byte.SIZE) | (-1L << Math.min(count - bit, Byte.SIZE));
        }
        return all == -1;
    }
}
