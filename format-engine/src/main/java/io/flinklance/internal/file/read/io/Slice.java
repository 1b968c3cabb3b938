package io.flinklance.internal.file.read.io;

import com.google.protobuf.ByteString;
import io.flinklance.internal.file.LittleEndian;
import java.nio.ByteBuffer;

/** Part of a byte array. */
public record Slice(byte[] array, int offset, int length) implements ByteSource {
    public static final Slice EMPTY = of(new byte[0]);

    public static Slice of(byte[] array) {
        return new Slice(array, 0, array.length);
    }

    public static Slice of(ByteString bytes) {
        return of(bytes.toByteArray());
    }

    @Override
    public long size() {
        return length;
    }

    @Override
    public Slice slice(long from, long count) {
        checkRange(from, count);
        return new Slice(array, offset + (int) from, (int) count);
    }

    public Slice from(long from) {
        return slice(from, length - from);
    }

    @Override
    public void copyTo(long from, ByteBuffer target) {
        checkRange(from, target.remaining());
        target.put(array, offset + (int) from, target.remaining());
    }

    /** Returns the unsigned little-endian number of the given width in bytes. */
    public long number(long at, int width) {
        checkRange(at, width);
        return LittleEndian.get(array, offset + (int) at, width);
    }
}
