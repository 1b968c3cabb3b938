package io.flinklance.internal.file.write.io;

import io.flinklance.UnsupportedFeatureException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.arrow.memory.ArrowBuf;

/** A growable little-endian byte buffer whose array can always be read eight bytes past its end. */
public final class ByteBuilder {
    private static final VarHandle SHORTS = view(short[].class);
    private static final VarHandle INTS = view(int[].class);
    private static final VarHandle LONGS = view(long[].class);
    private static final int SLACK = Long.BYTES;
    private static final int MAX_CAPACITY = Integer.MAX_VALUE - 64;
    private static final int SMALL_STEP = 128;
    private static final int LARGE_VALUE_BYTES = 8 << 20;
    private static final byte[] EMPTY = new byte[SLACK];

    private byte[] array = EMPTY;
    private int size;

    private static VarHandle view(Class<?> type) {
        return MethodHandles.byteArrayViewVarHandle(type, ByteOrder.LITTLE_ENDIAN);
    }

    public static int getInt(byte[] array, int at) {
        return (int) INTS.get(array, at);
    }

    public static long getLong(byte[] array, int at) {
        return (long) LONGS.get(array, at);
    }

    public static void setShort(byte[] array, int at, int value) {
        SHORTS.set(array, at, (short) value);
    }

    public static void setInt(byte[] array, int at, int value) {
        INTS.set(array, at, value);
    }

    public static void setLong(byte[] array, int at, long value) {
        LONGS.set(array, at, value);
    }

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
        setLong(array, at, value);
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
