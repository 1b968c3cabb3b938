package io.flinklance.internal.table.manifest;

import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The fragments that a manifest itself lists, in scan order. */
final class ListedFragments {
    final List<Fragment> all;
    /** The positions in order of id. It is null if ids rise, as in all tables but some of early writers. */
    private final int @Nullable [] byId;

    ListedFragments(List<Fragment> inScanOrder) {
        this.all = Collections.unmodifiableList(inScanOrder);
        this.byId = rise(inScanOrder)
                ? null
                : IntStream.range(0, all.size())
                        .boxed()
                        .sorted(Comparator.comparingLong(i -> inScanOrder.get(i).id()))
                        .mapToInt(i -> i)
                        .toArray();
    }

    private static boolean rise(List<Fragment> fragments) {
        long previous = Long.MIN_VALUE;
        for (Fragment fragment : fragments) {
            if (fragment.id() <= previous) {
                return false;
            }
            previous = fragment.id();
        }
        return true;
    }

    boolean idsRise() {
        return byId == null;
    }

    boolean repeatsAnId() {
        return !idsRise() && IntStream.range(1, all.size()).anyMatch(n -> idOf(n) == idOf(n - 1));
    }

    long maxId() {
        return all.isEmpty() ? -1 : idOf(all.size() - 1);
    }

    @Nullable
    Fragment find(long id) {
        int n = countBelow(id);
        return n < all.size() && idOf(n) == id ? all.get(positionOf(n)) : null;
    }

    int countBelow(long id) {
        return FragmentSet.countBelow(id, all.size(), this::idOf);
    }

    /** Returns the position of the fragment with the n-th lowest id. */
    int positionOf(int n) {
        return byId == null ? n : byId[n];
    }

    private long idOf(int n) {
        return all.get(positionOf(n)).id();
    }

    /** Adds the id of each fragment that only one of the two lists, or that they list in different states. */
    @SuppressWarnings("ReferenceEquality")
    void addUnshared(ListedFragments other, RoaringBitmap ids) {
        // The neighbouring versions of a table that is appended to begin with the very same objects.
        int shared = 0;
        int both = Math.min(all.size(), other.all.size());
        while (shared < both && all.get(shared) == other.all.get(shared)) {
            shared++;
        }
        addOwn(shared, other, ids);
        other.addOwn(shared, this, ids);
    }

    private void addOwn(int from, ListedFragments other, RoaringBitmap ids) {
        for (int i = from; i < all.size(); i++) {
            Fragment fragment = all.get(i);
            if (!(i < other.all.size() && fragment.equals(other.all.get(i)))
                    && !fragment.equals(other.find(fragment.id()))) {
                ids.add((int) fragment.id());
            }
        }
    }

    /** Pairs each fragment once, even if a faulty writer gave several one id. */
    void diff(ListedFragments newer, BiPredicate<Fragment, Fragment> isSame, FragmentSet.DiffListener listener) {
        int size = newer.all.size();
        BitSet matched = new BitSet(size);
        for (int i = 0; i < all.size(); i++) {
            Fragment before = all.get(i);
            // Most fragments keep their position, and a follower compares all of them at every version.
            Fragment inItsPlace = i < size && !matched.get(i) ? newer.all.get(i) : null;
            int position = inItsPlace != null && inItsPlace.id() == before.id() && isSame.test(before, inItsPlace)
                    ? i
                    : IntStream.range(newer.countBelow(before.id()), newer.countBelow(before.id() + 1))
                            .map(newer::positionOf)
                            .filter(at -> !matched.get(at) && isSame.test(before, newer.all.get(at)))
                            .findFirst()
                            .orElse(-1);
            if (position < 0) {
                listener.removed(i, before);
            } else {
                matched.set(position);
                listener.kept(i, before, position, newer.all.get(position));
            }
        }
        for (int i = matched.nextClearBit(0); i < size; i = matched.nextClearBit(i + 1)) {
            listener.added(i, newer.all.get(i));
        }
    }
}
