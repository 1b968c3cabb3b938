package io.flinklance.internal.schema;

import io.flinklance.UnsupportedFeatureException;
import java.util.Locale;

/** The data file versions that can be read and written. */
public enum FileVersion {
    V2_0(0),
    V2_1(1),
    V2_2(2);

    private static final String WAY_OUT = "Use 2.0, 2.1 or 2.2. To convert a table, rewrite it with pylance:"
            + " lance.write_dataset(lance.dataset(old), new, data_storage_version=\"2.2\")";

    private final int minor;

    FileVersion(int minor) {
        this.minor = minor;
    }

    /** Parses a version as a manifest or an option spells it, such as {@code 2.1}. */
    public static FileVersion parse(String text) {
        return switch (text.trim().toLowerCase(Locale.ROOT)) {
            case "2.0", "0.3" -> V2_0;
            case "2.1" -> V2_1;
            case "2.2" -> V2_2;
            case "0.1", "legacy" -> throw legacyRefusal();
            default -> throw unknown(text);
        };
    }

    /** Returns the version that a manifest's file entry or a file's footer names. */
    public static FileVersion of(int major, int minor) {
        if (isLegacy(major, minor)) {
            throw legacyRefusal();
        }
        return parse(major + "." + minor);
    }

    /** Whether the numbers mean version 0.1, which Lance has written as 0.0, 0.1 and 0.2. */
    public static boolean isLegacy(int major, int minor) {
        return major == 0 && minor >= 0 && minor < 3;
    }

    public String text() {
        return "2." + minor;
    }

    /** Returns the major version of a manifest's file entry. */
    public int major() {
        return 2;
    }

    /** Returns the minor version of a manifest's file entry. */
    public int minor() {
        return minor;
    }

    /** Returns the error for version 0.1, with the way to convert it. */
    public static UnsupportedFeatureException legacyRefusal() {
        return new UnsupportedFeatureException("The legacy Lance file version 0.1 is not supported. " + WAY_OUT);
    }

    private static UnsupportedFeatureException unknown(String text) {
        String kind = text.equals("2.3") ? "The unstable Lance file version " : "The Lance file version ";
        return new UnsupportedFeatureException(kind + text + " is not supported. " + WAY_OUT);
    }
}
