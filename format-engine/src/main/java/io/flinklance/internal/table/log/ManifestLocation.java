package io.flinklance.internal.table.log;

/**
 * Where a version's manifest is.
 *
 * @param size -1 when the listing that found it gave none
 * @param tag the store's tag of the manifest file; empty when it is not known
 */
public record ManifestLocation(long version, ManifestNaming naming, long size, String tag) {
    /** A location that the store has not described. */
    public ManifestLocation(long version, ManifestNaming naming, long size) {
        this(version, naming, size, "");
    }

    /** It is false when a tag is not known. */
    public boolean isSameFile(ManifestLocation other) {
        return version == other.version && !tag.isEmpty() && tag.equals(other.tag);
    }

    public String key() {
        return naming.key(version);
    }
}
