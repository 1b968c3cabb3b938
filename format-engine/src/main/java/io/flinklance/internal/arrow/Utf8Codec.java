package io.flinklance.internal.arrow;

import com.google.protobuf.UnsafeByteOperations;
import java.nio.ByteBuffer;

/** Checks UTF-8 with protobuf's validator, which reads native memory in place. Arrow's and the JDK's need a copy. */
public final class Utf8Codec {
    private Utf8Codec() {}

    public static boolean isValid(ByteBuffer bytes) {
        return UnsafeByteOperations.unsafeWrap(bytes).isValidUtf8();
    }
}
