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
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fragments of one version, immutable and in scan order. How they are held is known to this class alone. */
public final class FragmentSet implements Iterable<Fragment> {
    public static final FragmentSet EMPTY = of(List.of());

    /** A listener is told how two sets relate. A position counts fragments in the scan order of its own set. */
    public interface DiffListener {
        void removed(int olderPosition, Fragment fragment);

        void kept(int olderPosition, Fragment before, int newerPosition, Fragment after);

        void added(int newerPosition, Fragment fragment);
    }

    private final List<Fragment> fragments;

    /** The positions in order of id. It is null if ids rise, as in all tables but some of early writers. */
    private final int @Nullable [] byId;

    private FragmentSet(List<Fragment> fragments) {
        this.fragments = Collections.unmodifiableList(fragments);
        int at = 1;
        while (at < size() && fragments.get(at - 1).id() < fragments.get(at).id()) {
            at++;
        }
        this.byId = at >= size()
                ? null
                : IntStream.range(0, size())
                        .boxed()
                        .sorted(Comparator.comparingLong(i -> fragments.get(i).id()))
                        .mapToInt(i -> i)
                        .toArray();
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
        int n = countBelow(id);
        return n < size() && idOf(n) == id ? fragments.get(positionOf(n)) : null;
    }

    public boolean hasIdWithin(long fromInclusive, long toInclusive) {
        int n = countBelow(fromInclusive);
        return n < size() && idOf(n) <= toInclusive;
    }

    long maxId() {
        return isEmpty() ? -1 : idOf(size() - 1);
    }

    public boolean repeatsAnId() {
        return byId != null && IntStream.range(1, size()).anyMatch(n -> idOf(n) == idOf(n - 1));
    }

    public Editor edit() {
        return new Editor();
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
            // Most fragments keep their position, and a follower compares all of them at every version.
            Fragment inItsPlace = i < newer.size() && !matched.get(i) ? newer.fragments.get(i) : null;
            int position = inItsPlace != null && inItsPlace.id() == before.id() && isSame.test(before, inItsPlace)
                    ? i
                    : newer.positionsOf(before.id())
                            .filter(at -> !matched.get(at) && isSame.test(before, newer.fragments.get(at)))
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

    /** Collects changes to this set, which itself stays as it is. An added fragment's id must be above all in the set. */
    public final class Editor {
        private final Map<Long, Fragment> replaced = new TreeMap<>();
        private final Set<Long> removed = new TreeSet<>();
        private final Map<Long, Fragment> added = new TreeMap<>();

        public @Nullable Fragment find(long id) {
            Fragment edited = added.getOrDefault(id, replaced.get(id));
            return edited != null || removed.contains(id) ? edited : FragmentSet.this.find(id);
        }

        public void add(Fragment fragment) {
            added.put(fragment.id(), fragment);
        }

        public void replace(Fragment fragment) {
            (added.containsKey(fragment.id()) ? added : replaced).put(fragment.id(), fragment);
        }

        public void remove(long id) {
            if (added.remove(id) == null) {
                replaced.remove(id);
                removed.add(id);
            }
        }

        public Collection<Fragment> added() {
            return added.values();
        }

        public Collection<Fragment> replaced() {
            return replaced.values();
        }

        public Set<Long> removed() {
            return removed;
        }

        /** Returns the edited set by rising id, as Lance keeps it. */
        public FragmentSet result() {
            List<Fragment> all = new ArrayList<>(size() + added.size());
            if (replaced.isEmpty() && removed.isEmpty()) {
                all.addAll(fragments);
            } else {
                stream()
                        .filter(fragment -> !removed.contains(fragment.id()))
                        .forEach(fragment -> all.add(replaced.getOrDefault(fragment.id(), fragment)));
            }
            all.addAll(added.values());
            if (byId != null) {
                all.sort(Comparator.comparingLong(Fragment::id));
            }
            return of(all);
        }
    }

    private IntStream positionsOf(long id) {
        return IntStream.range(countBelow(id), countBelow(id + 1)).map(this::positionOf);
    }

    /** Returns the position of the fragment with the n-th lowest id. */
    private int positionOf(int n) {
        return byId == null ? n : byId[n];
    }

    private long idOf(int n) {
        return fragments.get(positionOf(n)).id();
    }

    private int countBelow(long id) {
        int low = 0;
        int high = size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (idOf(middle) < id) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
