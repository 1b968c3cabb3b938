package io.flinklance.internal.arrow;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;

/**
 * Array access with no bounds check, for loops whose indices come from the data, where the compiler keeps every check.
 * The caller proves its bounds before the loop: a wrong index corrupts the heap. With assertions on, as in the tests,
 * each access is checked after all.
 */
public final class Unchecked {
    // Method handles reach sun.misc.Unsafe, because the compiler warns of any mention of it. Arrow needs it too.
    private static final Object UNSAFE = unsafe();
    private static final MethodHandle GET_LONG = method("getLong", methodType(long.class, Object.class, long.class));
    private static final MethodHandle PUT_LONG =
            method("putLong", methodType(void.class, Object.class, long.class, long.class));
    private static final long FIRST_BYTE = firstElement(byte[].class);
    private static final long FIRST_LONG = firstElement(long[].class);

    private Unchecked() {}

    public static long get(long[] array, long index) {
        assert index >= 0 && index < array.length;
        try {
            return (long) GET_LONG.invokeExact((Object) array, FIRST_LONG + index * Long.BYTES);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    /** Reads in the machine's byte order, as Arrow does. */
    public static long getLong(byte[] bytes, long at) {
        assert at >= 0 && at <= bytes.length - Long.BYTES;
        try {
            return (long) GET_LONG.invokeExact((Object) bytes, FIRST_BYTE + at);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    /** Writes in the machine's byte order, as Arrow does. */
    public static void setLong(byte[] bytes, long at, long value) {
        assert at >= 0 && at <= bytes.length - Long.BYTES;
        try {
            PUT_LONG.invokeExact((Object) bytes, FIRST_BYTE + at, value);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    private static Object unsafe() {
        try {
            Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            return instance.get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This JVM lacks the module jdk.unsupported.", e);
        }
    }

    private static MethodHandle method(String name, MethodType type) {
        try {
            return MethodHandles.lookup().bind(UNSAFE, name, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This JVM lacks sun.misc.Unsafe." + name, e);
        }
    }

    private static long firstElement(Class<?> arrayType) {
        try {
            return (int) method("arrayBaseOffset", methodType(int.class, Class.class))
                    .invokeExact(arrayType);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
