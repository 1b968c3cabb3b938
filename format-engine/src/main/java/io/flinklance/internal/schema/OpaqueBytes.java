package io.flinklance.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Immutable bytes that are compared by content, for stored values that need not be valid text. */
public final class OpaqueBytes {
    public static final OpaqueBytes EMPTY = new OpaqueBytes(new byte[0]);

    private final byte[] bytes;

    private OpaqueBytes(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Takes over the array, which the caller must not change afterwards. */
    public static OpaqueBytes wrap(byte[] bytes) {
        return new OpaqueBytes(bytes);
    }

    public static OpaqueBytes utf8(String text) {
        return new OpaqueBytes(text.getBytes(UTF_8));
    }

    public int size() {
        return bytes.length;
    }

    public boolean isEmpty() {
        return bytes.length == 0;
    }

    public byte[] toByteArray() {
        return bytes.clone();
    }

    /** Returns the array itself, which the caller must not change. */
    public byte[] unwrap() {
        return bytes;
    }

    public ByteBuffer asBuffer() {
        return ByteBuffer.wrap(bytes).asReadOnlyBuffer();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof OpaqueBytes that && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    /** Decodes the bytes as UTF-8, replacing what is malformed. */
    @Override
    public String toString() {
        return new String(bytes, UTF_8);
    }
}
