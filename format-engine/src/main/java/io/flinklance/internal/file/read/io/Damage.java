package io.flinklance.internal.file.read.io;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import io.flinklance.CorruptDataException;
import io.flinklance.UnsupportedFeatureException;

/** Reports bytes that cannot be right. {@link #naming} adds the file and the column on the way out. */
public final class Damage {
    private Damage() {}

    public static CorruptDataException of(String what) {
        return new CorruptDataException(what);
    }

    public static void check(boolean sound, String what) {
        if (!sound) {
            throw of(what);
        }
    }

    /** Narrows a number from the file, which is unsigned there. */
    public static int atMost(long value, int limit, String what) {
        if (value < 0 || value > limit) {
            throw of(what + " is " + Long.toUnsignedString(value) + ", over the limit of " + limit);
        }
        return (int) value;
    }

    public static CorruptDataException unknown(String what) {
        return of("it uses an unknown " + what + ", unless a newer Lance wrote it");
    }

    public static <T> T parse(Parser<T> parser, Slice bytes) {
        try {
            return parser.parseFrom(bytes.array(), bytes.offset(), bytes.length());
        } catch (InvalidProtocolBufferException e) {
            throw new CorruptDataException("its metadata does not parse: " + e.getMessage(), e);
        }
    }

    /** Returns the exception to throw for a failure in the given place. Decoders lean on the JVM's own bounds checks. */
    public static RuntimeException naming(String place, RuntimeException failure) {
        if (failure instanceof UnsupportedFeatureException) {
            return new UnsupportedFeatureException("Cannot read " + place + ". " + failure.getMessage(), failure);
        }
        boolean outOfRange = failure instanceof IndexOutOfBoundsException || failure instanceof ArithmeticException;
        if (outOfRange || failure instanceof CorruptDataException) {
            String what = outOfRange ? "a position or a size is out of range" : failure.getMessage();
            return new CorruptDataException(
                    "Cannot read " + place + ", which is damaged: " + what
                            + ". Restore the file from a copy, or read a version of the table without it.",
                    failure);
        }
        return failure;
    }
}
