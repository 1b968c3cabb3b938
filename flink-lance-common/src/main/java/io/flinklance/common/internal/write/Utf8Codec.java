package io.flinklance.common.internal.write;

import com.google.protobuf.UnsafeByteOperations;
import java.nio.ByteBuffer;

/** Checks UTF-8 with protobuf's validator, which reads native memory in place. Arrow's and the JDK's need a copy. */
final class Utf8Codec {
    private Utf8Codec() {}

    static boolean isValid(ByteBuffer bytes) {
        return UnsafeByteOperations.unsafeWrap(bytes).isValidUtf8();
    }
}
