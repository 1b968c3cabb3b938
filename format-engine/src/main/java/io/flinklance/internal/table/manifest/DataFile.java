package io.flinklance.internal.table.manifest;

/**
 * One entry of a fragment's file list.
 *
 * @param path relative to the data directory of the table or base
 * @param sizeBytes 0 when unknown
 */
public record DataFile(String path, FileLayout layout, long sizeBytes, int baseId) {
    /** The base id of a file that lives in the table's own directory. */
    public static final int NO_BASE = -1;

    public static final String DIRECTORY = "data";

    public String key() {
        return DIRECTORY + "/" + path;
    }

    public DataFile withLayout(FileLayout newLayout) {
        return new DataFile(path, newLayout, sizeBytes, baseId);
    }

    public boolean isSameFileAs(DataFile other) {
        return baseId == other.baseId && path.equals(other.path);
    }
}
