package io.flinklance.internal.table.manifest;

/**
 * How a writer lays out grouped tables. No reader depends on these values.
 *
 * @param revision of the tables that become grouped; the others keep theirs
 * @param rootBytes the fragments that a root of revision 2 lists may add this much to every commit and poll
 * @param pageBytes the usual size of a page of fragments, before compression
 * @param fanout the usual number of references in a page of pages, and the most in the root
 */
public record LayoutLimits(int revision, int rootBytes, int pageBytes, int fanout) {
    public static final LayoutLimits DEFAULT = new LayoutLimits(ColumnGroups.NEWEST_REVISION, 16 << 10, 32 << 10, 64);

    public LayoutLimits {
        if (fanout < 2) {
            throw new IllegalArgumentException("A page must refer to at least 2 others, not " + fanout);
        }
    }

    public LayoutLimits withRevision(int newRevision) {
        return new LayoutLimits(newRevision, rootBytes, pageBytes, fanout);
    }

    /** The root's part of the schema may take this much. */
    public int schemaBytes() {
        return rootBytes / 2;
    }

    /** Longer row ids or row versions get an object of their own, which a deletion does not rewrite. */
    public int sequenceBytes() {
        return rootBytes / 32;
    }

    /** This is the usual size of a block of a group manifest, before compression. */
    public int blockBytes() {
        return 2 * pageBytes;
    }
}
