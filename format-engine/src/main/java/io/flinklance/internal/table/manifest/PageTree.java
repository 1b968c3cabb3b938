package io.flinklance.internal.table.manifest;

import io.flinklance.internal.store.Overlap;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The fragments that a root keeps in pages. Pages never change, so versions share them, and each is loaded only when one
 * of its fragments is needed. It is safe from several threads.
 */
final class PageTree {
    static final PageTree EMPTY = new PageTree(List.of(), 0, null);

    /** A pass loads this many times as many pages ahead as the time before, so that a short one wastes few. */
    private static final int AHEAD_GROWTH = 4;

    private final List<PageRef> top;
    /** This version updated every row, as an added column does. It overrides the pages that were written before it. */
    private final long allUpdatedAt;

    private final @Nullable PageSource reader;
    /** Most look-ups come by rising id, and this spares them the way through the cache. */
    private volatile @Nullable LoadedLeaf lastLeaf;

    private record LoadedLeaf(PageRef ref, FragmentPage page) {}

    PageTree(List<PageRef> top, long allUpdatedAt, @Nullable PageSource reader) {
        this.top = top;
        this.allUpdatedAt = allUpdatedAt;
        this.reader = reader;
    }

    List<PageRef> top() {
        return top;
    }

    long allUpdatedAt() {
        return allUpdatedAt;
    }

    PageTree allUpdatedIn(long version) {
        return new PageTree(top, version, reader);
    }

    boolean isEmpty() {
        return top.isEmpty();
    }

    long count() {
        return top.stream().mapToLong(PageRef::count).sum();
    }

    long lastId() {
        return isEmpty() ? -1 : top.get(top.size() - 1).lastId();
    }

    @Nullable
    Fragment find(long id) {
        LoadedLeaf leaf = lastLeaf;
        if (leaf == null || id < leaf.ref().firstId() || id > leaf.ref().lastId()) {
            PageRef ref = covering(top, id);
            while (ref != null && ref.level() > 0) {
                ref = covering(load(ref).children(), id);
            }
            if (ref == null) {
                return null;
            }
            leaf = new LoadedLeaf(ref, load(ref));
            lastLeaf = leaf;
        }
        Fragment found = leaf.page().fragments().get(leaf.page().countBelow(id));
        return found.id() == id ? complete(found, leaf.page()) : null;
    }

    boolean contains(long id) {
        PageRef ref = covering(top, id);
        return ref != null && (ref.isDense() || find(id) != null);
    }

    private static @Nullable PageRef covering(List<PageRef> refs, long id) {
        int at = FragmentSet.countBelow(id, refs.size(), n -> refs.get(n).lastId());
        return at < refs.size() && refs.get(at).firstId() <= id ? refs.get(at) : null;
    }

    long countBelow(long id) {
        return countBelow(id, top);
    }

    private long countBelow(long id, List<PageRef> refs) {
        long count = 0;
        for (PageRef ref : refs) {
            if (ref.lastId() < id) {
                count += ref.count();
            } else if (ref.firstId() >= id) {
                break;
            } else if (ref.isDense()) {
                count += id - ref.firstId();
            } else {
                count += ref.level() == 0
                        ? load(ref).countBelow(id)
                        : countBelow(id, load(ref).children());
            }
        }
        return count;
    }

    /** Gives the fragments from an id on, and holds one page of each level at a time. The next ones wait in the cache. */
    Iterator<Fragment> from(long firstId) {
        Deque<PageRef> ahead = new ArrayDeque<>(top);
        return new Iterator<>() {
            private Iterator<Fragment> leaf = Collections.emptyIterator();
            private int leavesLoaded;
            private int leavesToLoad = 1;

            @Override
            public boolean hasNext() {
                while (!leaf.hasNext() && !ahead.isEmpty()) {
                    PageRef ref = ahead.element();
                    if (ref.level() == 0 && ref.lastId() >= firstId && --leavesLoaded <= 0 && loadsAhead()) {
                        prefetch(ahead.stream().limit(leavesToLoad).toList());
                        leavesLoaded = leavesToLoad;
                        leavesToLoad = Math.min(Overlap.WIDTH, AHEAD_GROWTH * leavesToLoad);
                    }
                    FragmentPage page = ref.lastId() < firstId ? null : load(ref);
                    ahead.remove();
                    if (page != null) {
                        for (int i = page.children().size() - 1; i >= 0; i--) {
                            ahead.addFirst(page.children().get(i));
                        }
                        leaf = fragmentsOf(page).listIterator(page.countBelow(firstId));
                    }
                }
                return leaf.hasNext();
            }

            @Override
            public Fragment next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return leaf.next();
            }
        };
    }

    /** Shows the key of each page, and of those below it only if the visitor returns true. */
    void visit(Predicate<String> visitor) {
        visit(top, visitor);
    }

    private void visit(List<PageRef> refs, Predicate<String> visitor) {
        List<PageRef> entered = new ArrayList<>();
        for (PageRef ref : refs) {
            if (visitor.test(ref.path()) && ref.level() > 0) {
                entered.add(ref);
            }
        }
        forEachPage(entered, page -> visit(page.children(), visitor));
    }

    private void forEachPage(List<PageRef> refs, Consumer<FragmentPage> action) {
        for (int i = 0; i < refs.size(); i++) {
            if (i % Overlap.WIDTH == 0 && loadsAhead()) {
                prefetch(refs.subList(i, Math.min(refs.size(), i + Overlap.WIDTH)));
            }
            action.accept(load(refs.get(i)));
        }
    }

    /** Loads the first few pages that hold some of these ids from an id on. Returns the id at which to call this again. */
    long prefetch(RoaringBitmap ids, long firstId) {
        long end = Long.MAX_VALUE;
        for (List<PageRef> refs = top; !refs.isEmpty(); ) {
            List<PageRef> wanted = refs.stream()
                    .filter(ref -> ref.lastId() >= firstId
                            && ids.intersects(Math.max(firstId, ref.firstId()), ref.lastId() + 1))
                    .toList();
            if (wanted.size() > Overlap.WIDTH) {
                end = Math.min(end, wanted.get(Overlap.WIDTH).firstId());
                wanted = wanted.subList(0, Overlap.WIDTH);
            }
            prefetch(wanted);
            refs = wanted.stream()
                    .filter(ref -> ref.level() > 0)
                    .flatMap(ref -> load(ref).children().stream())
                    .toList();
        }
        return end;
    }

    boolean loadsAhead() {
        return reader != null && reader.loadsAhead();
    }

    private void prefetch(List<PageRef> refs) {
        Objects.requireNonNull(reader)
                .prefetch(refs.stream().map(PageRef::path).toList(), FragmentPage.class, FragmentPageCodec::decodePage);
    }

    /** Adds the ids of the fragments that are not in a page which both trees have. */
    void addUnshared(PageTree other, RoaringBitmap ids) {
        if (allUpdatedAt == other.allUpdatedAt && top.equals(other.top)) {
            return;
        }
        Set<PageRef> mine = new HashSet<>(top);
        Set<PageRef> theirs = new HashSet<>(other.top);
        while (!mine.isEmpty() || !theirs.isEmpty()) {
            if (allUpdatedAt == other.allUpdatedAt) {
                mine.removeIf(theirs::remove);
            }
            int level = Stream.concat(mine.stream(), theirs.stream())
                    .mapToInt(PageRef::level)
                    .max()
                    .orElse(0);
            descend(mine, level, ids);
            other.descend(theirs, level, ids);
        }
    }

    private void descend(Set<PageRef> refs, int level, RoaringBitmap ids) {
        List<PageRef> needed = new ArrayList<>();
        for (PageRef ref : refs.stream().filter(each -> each.level() == level).toList()) {
            refs.remove(ref);
            if (level == 0 && ref.isDense()) {
                ids.add(ref.firstId(), ref.lastId() + 1);
            } else {
                needed.add(ref);
            }
        }
        forEachPage(needed, page -> {
            refs.addAll(page.children());
            page.fragments().forEach(fragment -> ids.add((int) fragment.id()));
        });
    }

    /** A page must be what its reference says. Levels therefore fall, which rules out a cycle. */
    FragmentPage load(PageRef ref) {
        PageSource pages = Objects.requireNonNull(reader);
        FragmentPage page = pages.read(ref.path(), FragmentPage.class, FragmentPageCodec::decodePage);
        if (!page.refAt(ref.path()).equals(ref)) {
            throw pages.damaged(
                    ref.path(),
                    new IOException("it does not hold the " + ref.count() + " fragments from " + ref.firstId() + " to "
                            + ref.lastId() + " that its reference promises"));
        }
        return page;
    }

    List<Fragment> fragmentsOf(FragmentPage page) {
        return page.fragments().stream()
                .map(fragment -> complete(fragment, page))
                .toList();
    }

    private Fragment complete(Fragment cached, FragmentPage page) {
        Fragment fragment = cached.readBy(Objects.requireNonNull(reader));
        return page.allUpdatedAt() < allUpdatedAt
                ? fragment.withLineage(RowIdCodec.updated(fragment, null, allUpdatedAt))
                : fragment;
    }
}
