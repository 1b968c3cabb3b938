package io.flinklance.common.internal.types;

/** Renames the input fields that are not to be stored, to names that no column can have. */
public final class LeftOut {
    private static final String PREFIX = "\0.left out.";

    private LeftOut() {}

    public static String name(String field) {
        return PREFIX + field;
    }

    public static boolean is(String name) {
        return name.startsWith(PREFIX);
    }
}
