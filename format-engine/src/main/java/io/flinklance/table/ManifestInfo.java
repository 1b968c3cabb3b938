package io.flinklance.table;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Schema;

/** What one version's manifest says of the table. */
public interface ManifestInfo {
    long version();

    Instant timestamp();

    /** The fields have the types that a Lance scan reports. */
    Schema schema();

    /** Counts the rows that are not deleted. */
    long rowCount();

    int fragmentCount();

    /** Returns the format version of the data files, such as {@code 2.2}. */
    String fileVersion();

    boolean isGrouped();

    /** Returns the revision of the grouped layout, from 1, or 0 for a flat version. */
    default int layoutRevision() {
        return isGrouped() ? 1 : 0;
    }

    /** Returns column names by group name. Columns kept in the root are not listed. */
    Map<String, List<String>> columnGroups();

    Map<String, String> config();
}
