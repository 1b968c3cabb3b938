package io.flinklance.internal.table.manifest;

import io.flinklance.UnsupportedFeatureException;
import java.util.List;

/** The index entries that cover no column. Lance uses them for features of the whole table, and sets no flag. */
public final class SystemIndices {
    /** This entry makes Lance translate fragment ids in every other index's bitmap as it loads them. */
    public static final String FRAGMENT_REUSE = "__lance_frag_reuse";

    /** This entry makes LanceDB lay the rows under {@code _mem_wal/} over the table's own. */
    private static final String WRITE_AHEAD_LOG = "__lance_mem_wal";

    private static final String LOGGED = "it has a write-ahead log (" + WRITE_AHEAD_LOG + "), whose rows LanceDB lays"
            + " over the table's and this library does not see. Merge the log into the table and turn it off in LanceDB";

    private SystemIndices() {}

    /** Refuses a version whose fragments are not all of its rows. */
    public static void requireNoLoggedRows(Manifest manifest, String table) {
        if (manifest.indices().stream().anyMatch(index -> index.name().equals(WRITE_AHEAD_LOG))) {
            throw new UnsupportedFeatureException(
                    "Cannot read " + table + " at version " + manifest.version() + ": " + LOGGED + ".");
        }
    }

    /** Refuses every feature that a commit could break. */
    static void requireKnownToWriters(List<IndexEntry> indices) {
        for (IndexEntry index : indices) {
            if (index.name().equals(WRITE_AHEAD_LOG)) {
                throw new UnsupportedFeatureException(LOGGED + ".");
            }
            if (index.isSystemIndex() && !index.name().equals(FRAGMENT_REUSE)) {
                throw new UnsupportedFeatureException("its index entry '" + index.name()
                        + "' marks a feature that this library does not know. Write with Lance, or turn that off.");
            }
        }
    }
}
