package io.flinklance.internal.table.manifest;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/**
 * Checks the pages of a table's versions, and each root against its pages. A page that several versions share is read
 * once, and a page that cannot be read does not keep the others from being checked.
 */
public final class PageCheck {
    /** Runs the check of one object, and deals with its failure. */
    public interface PageGuard {
        boolean passes(String key, Runnable check);
    }

    /**
     * @param unreadable the ids that lie in pages which failed, less those that the root lists
     * @param contradictions what the root says that its pages deny, each as the rest of a sentence about the root
     */
    public record PageFindings(RoaringBitmap unreadable, List<String> contradictions) {}

    /** This holds the live rows in and below each page that was sound. */
    private final Map<PageRef, Long> liveRows = new HashMap<>();

    public PageFindings check(FragmentSet fragments, PageGuard guard) {
        RoaringBitmap unreadable = new RoaringBitmap();
        long rows = sum(fragments.pages, fragments.pages.top(), guard, unreadable);
        List<String> contradictions = new ArrayList<>();
        for (int hidden : fragments.hidden) {
            long id = Integer.toUnsignedLong(hidden);
            if (!unreadable.contains(hidden)) {
                Fragment paged = fragments.pages.find(id);
                if (paged == null) {
                    contradictions.add("hides fragment " + id + ", which is in none of its pages");
                } else {
                    rows -= paged.liveRows();
                }
            }
        }
        if (unreadable.isEmpty() && rows != fragments.pagedLiveRows) {
            contradictions.add("counts " + fragments.pagedLiveRows + " rows in its pages, which have " + rows);
        }
        for (Fragment listed : fragments.listed()) {
            int id = (int) listed.id();
            if (!unreadable.checkedRemove(id)
                    && !fragments.hidden.contains(id)
                    && fragments.pages.contains(listed.id())) {
                contradictions.add("lists fragment " + listed.id() + " without hiding the one in its pages");
            }
        }
        return new PageFindings(unreadable, contradictions);
    }

    private long sum(PageTree tree, List<PageRef> refs, PageGuard guard, RoaringBitmap unreadable) {
        long total = 0;
        for (PageRef ref : refs) {
            Long known = liveRows.get(ref);
            total += known != null ? known : read(tree, ref, guard, unreadable);
        }
        return total;
    }

    private long read(PageTree tree, PageRef ref, PageGuard guard, RoaringBitmap unreadable) {
        List<FragmentPage> loaded = new ArrayList<>();
        if (!guard.passes(ref.path(), () -> loaded.add(tree.load(ref)))) {
            unreadable.add(ref.firstId(), ref.lastId() + 1);
            return 0;
        }
        FragmentPage page = loaded.get(0);
        long rows = FragmentSet.liveRows(page.fragments()) + sum(tree, page.children(), guard, unreadable);
        if (!unreadable.intersects(ref.firstId(), ref.lastId() + 1)) {
            liveRows.put(ref, rows);
        }
        return rows;
    }
}
