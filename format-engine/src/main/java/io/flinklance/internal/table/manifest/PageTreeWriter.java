package io.flinklance.internal.table.manifest;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.roaringbitmap.RoaringBitmap;

/** Moves what a root lists into objects of their own. It rewrites only the pages that change, and those above them. */
public final class PageTreeWriter {
    private static final String EXTENSION = ".page";
    /** A fragment counts as at least this much, since it takes that much heap however little it stores. */
    private static final int MIN_FRAGMENT_BYTES = 64;

    private final PageSource reader;
    private final LayoutLimits limits;
    private final BiConsumer<String, byte[]> put;

    /** @param put stores a new object under a key */
    public PageTreeWriter(PageSource reader, LayoutLimits limits, BiConsumer<String, byte[]> put) {
        this.reader = reader;
        this.limits = limits;
        this.put = put;
    }

    /** Gives each long sequence of row ids or row versions an object of its own. */
    public Fragment storeSequences(Fragment fragment) {
        RowLineage stored = fragment.lineage().map(sequence -> sequence.storedIfOver(limits.sequenceBytes(), put));
        return stored.equals(fragment.lineage())
                ? fragment
                : fragment.withLineage(stored).readBy(reader);
    }

    /** Returns the tree without the dropped ids, and with the fragments, which come by rising id. */
    PageTree rewrite(PageTree tree, RoaringBitmap dropped, List<Fragment> arriving) {
        TreeRewrite rewrite = new TreeRewrite(tree, dropped, new ArrayDeque<>(arriving));
        List<PageRef> top = rewrite.apply(tree.top(), Long.MAX_VALUE);
        while (top.size() > limits.fanout()) {
            List<PageRef> above = new ArrayList<>();
            PageCutter<PageRef> cutter = rewrite.branches(above);
            top.forEach(cutter::add);
            cutter.flush();
            top = above;
        }
        return new PageTree(top, tree.allUpdatedAt(), reader);
    }

    private final class TreeRewrite {
        private final PageTree tree;
        private final RoaringBitmap dropped;
        private final Deque<Fragment> arriving;

        /** The pages that change are loaded ahead up to this id. */
        private long loadedUpTo;

        TreeRewrite(PageTree tree, RoaringBitmap dropped, Deque<Fragment> arriving) {
            this.tree = tree;
            this.dropped = dropped;
            this.arriving = arriving;
        }

        /** Neighbours that change are cut anew together, which merges pages that have lost most of their fragments. */
        List<PageRef> apply(List<PageRef> refs, long endId) {
            List<PageRef> result = new ArrayList<>();
            PageCutter<PageRef> branches = branches(result);
            PageCutter<Fragment> leaves = new PageCutter<>(
                    limits.pageBytes(),
                    fragment -> Math.max(MIN_FRAGMENT_BYTES, FragmentPageCodec.size(fragment)),
                    fragments -> result.add(write(fragments, List.of())));
            for (int i = 0; i < refs.size(); i++) {
                PageRef ref = refs.get(i);
                long nextId = i + 1 < refs.size() ? refs.get(i + 1).firstId() : endId;
                if (!arrivesBefore(nextId) && !dropped.intersects(ref.firstId(), ref.lastId() + 1)) {
                    leaves.flush();
                    branches.flush();
                    result.add(ref);
                    continue;
                }
                if (ref.firstId() >= loadedUpTo && tree.loadsAhead()) {
                    loadedUpTo = tree.prefetch(dropped, ref.firstId());
                }
                if (ref.level() > 0) {
                    apply(tree.load(ref).children(), nextId).forEach(branches::add);
                } else {
                    for (Fragment fragment : tree.fragmentsOf(tree.load(ref))) {
                        takeArrivals(fragment.id(), leaves);
                        if (!dropped.contains((int) fragment.id())) {
                            leaves.add(fragment);
                        }
                    }
                    takeArrivals(nextId, leaves);
                }
            }
            takeArrivals(endId, leaves);
            leaves.flush();
            branches.flush();
            return result;
        }

        PageCutter<PageRef> branches(List<PageRef> result) {
            return new PageCutter<>(limits.fanout(), ref -> 1, children -> result.add(write(List.of(), children)));
        }

        private boolean arrivesBefore(long id) {
            return !arriving.isEmpty() && arriving.element().id() < id;
        }

        private void takeArrivals(long endId, PageCutter<Fragment> leaves) {
            while (arrivesBefore(endId)) {
                leaves.add(arriving.remove());
            }
        }

        private PageRef write(List<Fragment> fragments, List<PageRef> children) {
            FragmentPage page = new FragmentPage(fragments, children, tree.allUpdatedAt(), 0);
            String key = PageSource.newKey(EXTENSION);
            put.accept(key, FragmentPageCodec.seal(page));
            return page.refAt(key);
        }
    }

    /** Cuts a page only once half another follows it, so that a page which grows a little sheds no tiny one. */
    private static final class PageCutter<T> {
        private final long limit;
        private final ToLongFunction<T> weigher;
        private final Consumer<List<T>> pages;
        private final Deque<T> waiting = new ArrayDeque<>();
        private long weight;

        PageCutter(long limit, ToLongFunction<T> weigher, Consumer<List<T>> pages) {
            this.limit = limit;
            this.weigher = weigher;
            this.pages = pages;
        }

        void add(T item) {
            waiting.add(item);
            weight += weigher.applyAsLong(item);
            while (weight > limit + limit / 2) {
                cutDownTo(Math.max(0, weight - limit));
            }
        }

        void flush() {
            if (!waiting.isEmpty()) {
                cutDownTo(0);
            }
        }

        private void cutDownTo(long rest) {
            List<T> page = new ArrayList<>();
            while (weight > rest) {
                weight -= weigher.applyAsLong(waiting.element());
                page.add(waiting.remove());
            }
            pages.accept(page);
        }
    }
}
