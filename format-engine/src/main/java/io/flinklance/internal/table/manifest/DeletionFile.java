package io.flinklance.internal.table.manifest;

/** Names the file that lists every deleted offset of one fragment. */
public record DeletionFile(boolean bitmap, long readVersion, long id, long deletedRows, int baseId) {
    public static final String DIRECTORY = "_deletions";

    public DeletionFile withBaseId(int newBaseId) {
        return new DeletionFile(bitmap, readVersion, id, deletedRows, newBaseId);
    }

    public String key(long fragmentId) {
        return DIRECTORY + "/" + fragmentId + "-" + Long.toUnsignedString(readVersion) + "-" + Long.toUnsignedString(id)
                + (bitmap ? ".bin" : ".arrow");
    }
}
