package io.flinklance.internal.table.manifest;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fragments of one version, immutable and in scan order. How they are held is known to this class alone. */
public final class FragmentSet implements Iterable<Fragment> {
    public static final FragmentSet EMPTY = of(List.of());

    /** Is told how two sets relate. A position counts fragments in the scan order of its own set. */
    public interface DiffListener {
        void removed(int olderPosition, Fragment fragment);

        void kept(int olderPosition, Fragment before, int newerPosition, Fragment after);

        void added(int newerPosition, Fragment fragment);
    }

    private final List<Fragment> fragments;

    /** This is false only for some tables of early writers, which can even repeat an id. */
    private final boolean idsRise;

    private volatile @Nullable Map<Long, List<Integer>> positionsById;

    private FragmentSet(List<Fragment> fragments) {
        this.fragments = Collections.unmodifiableList(fragments);
        int at = 1;
        while (at < fragments.size()
                && fragments.get(at - 1).id() < fragments.get(at).id()) {
            at++;
        }
        this.idsRise = at >= fragments.size();
    }

    /** Takes over the list, which the caller must not change afterwards. */
    public static FragmentSet of(List<Fragment> inScanOrder) {
        return new FragmentSet(inScanOrder);
    }

    @Override
    public Iterator<Fragment> iterator() {
        return fragments.iterator();
    }

    public Stream<Fragment> stream() {
        return fragments.stream();
    }

    public int size() {
        return fragments.size();
    }

    public boolean isEmpty() {
        return fragments.isEmpty();
    }

    public Fragment first() {
        return fragments.get(0);
    }

    public Fragment last() {
        return fragments.get(size() - 1);
    }

    public long liveRows() {
        return stream().mapToLong(Fragment::liveRows).sum();
    }

    public @Nullable Fragment find(long id) {
        int at = idsRise
                ? positionAtOrAfter(id)
                : positionsById().getOrDefault(id, List.of(size())).get(0);
        return at < size() && fragments.get(at).id() == id ? fragments.get(at) : null;
    }

    public boolean hasIdWithin(long fromInclusive, long toInclusive) {
        if (!idsRise) {
            return stream().anyMatch(fragment -> fragment.id() >= fromInclusive && fragment.id() <= toInclusive);
        }
        int at = positionAtOrAfter(fromInclusive);
        return at < size() && fragments.get(at).id() <= toInclusive;
    }

    /** Returns -1 for an empty set. */
    long maxId() {
        return idsRise && !isEmpty()
                ? last().id()
                : stream().mapToLong(Fragment::id).max().orElse(-1);
    }

    boolean repeatsAnId() {
        return !idsRise && positionsById().size() < size();
    }

    /** Returns the edited set by rising id, as Lance keeps it. The added fragments have rising ids, above all others. */
    public FragmentSet edit(Map<Long, Fragment> replaced, Set<Long> removed, Collection<Fragment> added) {
        List<Fragment> all = new ArrayList<>(size() + added.size());
        if (replaced.isEmpty() && removed.isEmpty()) {
            all.addAll(fragments);
        } else {
            stream()
                    .filter(fragment -> !removed.contains(fragment.id()))
                    .forEach(fragment -> all.add(replaced.getOrDefault(fragment.id(), fragment)));
        }
        all.addAll(added);
        if (!idsRise) {
            all.sort(Comparator.comparingLong(Fragment::id));
        }
        return of(all);
    }

    public FragmentSet map(UnaryOperator<Fragment> replacement) {
        return of(stream().map(replacement).toList());
    }

    /**
     * Reports each fragment of this set as removed or kept, in scan order, and then those that only {@code newer} has.
     *
     * @param isSame decides on an older and a newer fragment with one id, since some writers use an id again
     */
    public void diff(FragmentSet newer, BiPredicate<Fragment, Fragment> isSame, DiffListener listener) {
        BitSet matched = new BitSet(newer.size());
        for (int i = 0; i < size(); i++) {
            Fragment before = fragments.get(i);
            IntPredicate matches = at -> !matched.get(at)
                    && newer.fragments.get(at).id() == before.id()
                    && isSame.test(before, newer.fragments.get(at));
            int position = i < newer.size() && matches.test(i)
                    ? i
                    : newer.positionsOf(before.id()).stream()
                            .filter(matches::test)
                            .findFirst()
                            .orElse(-1);
            if (position < 0) {
                listener.removed(i, before);
            } else {
                matched.set(position);
                listener.kept(i, before, position, newer.fragments.get(position));
            }
        }
        for (int i = matched.nextClearBit(0); i < newer.size(); i = matched.nextClearBit(i + 1)) {
            listener.added(i, newer.fragments.get(i));
        }
    }

    private List<Integer> positionsOf(long id) {
        if (!idsRise) {
            return positionsById().getOrDefault(id, List.of());
        }
        int at = positionAtOrAfter(id);
        return at < size() && fragments.get(at).id() == id ? List.of(at) : List.of();
    }

    private int positionAtOrAfter(long id) {
        int low = 0;
        int high = size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (fragments.get(middle).id() < id) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private Map<Long, List<Integer>> positionsById() {
        Map<Long, List<Integer>> known = positionsById;
        if (known == null) {
            known = IntStream.range(0, size())
                    .boxed()
                    .collect(Collectors.groupingBy(at -> fragments.get(at).id()));
            positionsById = known;
        }
        return known;
    }
}
