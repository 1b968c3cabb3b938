package io.flinklance.internal.table.manifest;

/**
 * A reference to a page, with what it holds.
 *
 * @param level 0 for a page of fragments, and otherwise one more than that of the pages to which it refers
 * @param count the fragments in it and below it
 */
record PageRef(String path, int level, long firstId, long lastId, long count) {
    /** Whether it has every id of its range, so that some questions need not load it. */
    boolean isDense() {
        return count == lastId - firstId + 1;
    }
}
