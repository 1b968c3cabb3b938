package io.flinklance.internal.file;

import io.flinklance.CorruptDataException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads and writes little-endian numbers at any position of a byte array. */
public final class LittleEndian {
    private static final VarHandle SHORT = MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private LittleEndian() {}

    public static int getU16(byte[] bytes, int at) {
        return (short) SHORT.get(bytes, at) & 0xFFFF;
    }

    public static int getInt(byte[] bytes, int at) {
        return (int) INT.get(bytes, at);
    }

    public static long getLong(byte[] bytes, int at) {
        return (long) LONG.get(bytes, at);
    }

    /** Returns an unsigned number of 1, 2, 4 or 8 bytes. */
    public static long get(byte[] bytes, int at, int width) {
        return switch (width) {
            case 1 -> bytes[at] & 0xFF;
            case 2 -> getU16(bytes, at);
            case 4 -> getInt(bytes, at) & 0xFFFFFFFFL;
            case 8 -> getLong(bytes, at);
            default -> throw new CorruptDataException("a number is " + width + " bytes wide");
        };
    }

    /** Reads unsigned numbers of one width. One that is too large for an int comes out negative. */
    public static void getInts(byte[] bytes, int at, int width, int[] target, int count) {
        if (width == Integer.BYTES) {
            ByteBuffer.wrap(bytes, at, count * Integer.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .asIntBuffer()
                    .get(target, 0, count);
            return;
        }
        for (int i = 0; i < count; i++) {
            long number = get(bytes, at + i * width, width);
            target[i] = number >>> 31 == 0 ? (int) number : Integer.MIN_VALUE;
        }
    }

    public static void setU16(byte[] bytes, int at, int value) {
        SHORT.set(bytes, at, (short) value);
    }

    public static void setInt(byte[] bytes, int at, int value) {
        INT.set(bytes, at, value);
    }

    public static void setLong(byte[] bytes, int at, long value) {
        LONG.set(bytes, at, value);
    }
}
