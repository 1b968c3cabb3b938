package io.flinklance.internal.schema;

/** The largest schemas and values that are read or written. Anything larger is refused before work is done on it. */
public final class Limits {
    /** A schema may have this many fields, nested ones included, and a data file as many columns. */
    public static final int MAX_FIELDS = 200_000;

    /** Fields may be nested this deep, a top-level column being the first level. */
    public static final int MAX_NESTING = 64;

    /** One string, binary, vector or blob may have this many bytes. */
    public static final int MAX_VALUE_BYTES = 1 << 30;

    private Limits() {}
}
