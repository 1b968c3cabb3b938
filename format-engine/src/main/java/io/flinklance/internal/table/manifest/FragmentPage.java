package io.flinklance.internal.table.manifest;

import java.util.List;

/**
 * Fragments or references to pages, both by rising id. A root has both, and a page one of the two.
 *
 * @param allUpdatedAt see {@link PageTree}
 */
record FragmentPage(List<Fragment> fragments, List<PageRef> children, long allUpdatedAt, long heapBytes)
        implements Cacheable {

    /** Returns the reference that this page must have. */
    PageRef refAt(String path) {
        if (children.isEmpty()) {
            return new PageRef(
                    path,
                    0,
                    fragments.get(0).id(),
                    fragments.get(fragments.size() - 1).id(),
                    fragments.size());
        }
        PageRef first = children.get(0);
        long count = children.stream().mapToLong(PageRef::count).sum();
        return new PageRef(
                path,
                first.level() + 1,
                first.firstId(),
                children.get(children.size() - 1).lastId(),
                count);
    }

    /** Counts the fragments of this page whose id is lower. */
    int countBelow(long id) {
        return FragmentSet.countBelow(
                id, fragments.size(), n -> fragments.get(n).id());
    }
}
