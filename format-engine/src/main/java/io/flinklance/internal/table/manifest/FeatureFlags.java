package io.flinklance.internal.table.manifest;

import io.flinklance.UnsupportedFeatureException;
import java.util.BitSet;

/** The two flag words of a manifest: which features a reader or a writer must understand. */
public final class FeatureFlags {
    public static final long DELETION_FILES = 1L;
    public static final long STABLE_ROW_IDS = 1L << 1;
    /** Early writers set this flag instead of naming the file version. */
    static final long EARLY_VERSION_2 = 1L << 2;

    public static final long CONFIG = 1L << 3;
    public static final long BASE_PATHS = 1L << 4;
    static final long NO_TRANSACTION_FILE = 1L << 5;
    static final long OVERLAYS = 1L << 6;
    static final long COVERING_INDICES = 1L << 7;
    public static final long MIXED_FILE_VERSIONS = 1L << 8;
    public static final long COLUMN_GROUPS = 1L << 62;

    /** These flags cannot be worked out from a manifest's content, so commits carry them. */
    static final long INHERITED = STABLE_ROW_IDS | COVERING_INDICES | MIXED_FILE_VERSIONS;

    private static final long KNOWN =
            INHERITED | DELETION_FILES | EARLY_VERSION_2 | CONFIG | BASE_PATHS | NO_TRANSACTION_FILE | COLUMN_GROUPS;

    private FeatureFlags() {}

    /** Throws with a clause that the caller puts after the manifest's name. */
    static void requireKnown(long flags, String word) {
        long unknown = flags & ~KNOWN;
        if ((unknown & OVERLAYS) != 0) {
            throw overlaysRefused();
        }
        if (unknown != 0) {
            throw new UnsupportedFeatureException("it sets unknown " + word + " feature flag bits "
                    + BitSet.valueOf(new long[] {unknown})
                    + "; upgrade flink-lance, or rewrite the table without those features");
        }
    }

    static UnsupportedFeatureException overlaysRefused() {
        return new UnsupportedFeatureException("it uses overlay files (feature flag bit 6), which Lance has not"
                + " released; compact the table with the Lance that wrote them");
    }
}
