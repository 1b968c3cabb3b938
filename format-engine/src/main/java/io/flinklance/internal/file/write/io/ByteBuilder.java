package io.flinklance.internal.file.write.io;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.file.LittleEndian;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.arrow.memory.ArrowBuf;

/** A growable little-endian byte buffer whose array can always be read eight bytes past its end. */
public final class ByteBuilder {
    private static final int SLACK = Long.BYTES;
    private static final int MAX_CAPACITY = Integer.MAX_VALUE - 64;
    private static final int SMALL_STEP = 128;
    private static final int LARGE_VALUE_BYTES = 8 << 20;
    private static final byte[] EMPTY = new byte[SLACK];

    private byte[] array = EMPTY;
    private int size;

    /** Returns the backing array, which any call that adds bytes may replace. */
    public byte[] array() {
        return array;
    }

    public int size() {
        return size;
    }

    public int capacity() {
        return array.length - SLACK;
    }

    /** Sets the size to anything within the reserved capacity. */
    public void resize(int newSize) {
        size = newSize;
    }

    public void clear() {
        size = 0;
    }

    public void release() {
        array = EMPTY;
        size = 0;
    }

    public void reserve(long more) {
        long needed = size + more;
        if (needed > capacity()) {
            if (needed > MAX_CAPACITY) {
                throw new UnsupportedFeatureException("A page of one column would exceed 2 GB. Write smaller rows.");
            }
            long wanted = Math.max(needed, grown(capacity()));
            if (more >= Math.max(size, LARGE_VALUE_BYTES)) {
                // The room of the last large value goes first, or the heap would have to hold both.
                array = Arrays.copyOf(array, size + SLACK);
                wanted = needed + needed / 64;
            }
            array = Arrays.copyOf(array, (int) Math.min(MAX_CAPACITY, wanted) + SLACK);
        }
    }

    /** All but the smallest buffers grow gently, so that most of a memory budget goes to what they hold. */
    public static long grown(int capacity) {
        return capacity + (long) Math.max(capacity / 4, Math.min(capacity, SMALL_STEP));
    }

    /** Adds bytes of undefined content and returns the position of the first. */
    public int extend(long length) {
        reserve(length);
        int start = size;
        size += (int) length;
        return start;
    }

    public void putByte(int value) {
        int at = extend(1);
        array[at] = (byte) value;
    }

    /** Adds the lowest {@code width} bytes of the value. */
    public void putUnsigned(long value, int width) {
        int at = extend(width);
        LittleEndian.setLong(array, at, value);
    }

    public void put(byte[] source, int from, int length) {
        int at = extend(length);
        System.arraycopy(source, from, array, at, length);
    }

    public void put(ArrowBuf source, long from, long length) {
        int at = extend(length);
        source.getBytes(from, array, at, (int) length);
    }

    public void repeat(int value, long length) {
        int at = extend(length);
        Arrays.fill(array, at, size, (byte) value);
    }

    public void padTo(int alignment) {
        repeat(0, -size & (alignment - 1));
    }

    public ByteBuffer asBuffer() {
        return ByteBuffer.wrap(array, 0, size);
    }
}
