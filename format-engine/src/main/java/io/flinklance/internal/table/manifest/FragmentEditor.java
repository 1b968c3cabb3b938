package io.flinklance.internal.table.manifest;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Collects changes to a set of fragments, which itself stays as it is. An added fragment's id must be above all in the set. */
public final class FragmentEditor {
    private final FragmentSet base;
    private final Map<Long, Fragment> replaced = new TreeMap<>();
    private final Set<Long> removed = new TreeSet<>();
    private final Map<Long, Fragment> added = new TreeMap<>();

    FragmentEditor(FragmentSet base) {
        this.base = base;
    }

    public @Nullable Fragment find(long id) {
        Fragment edited = added.getOrDefault(id, replaced.get(id));
        return edited != null || removed.contains(id) ? edited : base.find(id);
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
        List<Fragment> all = new ArrayList<>(base.listed().size() + added.size());
        if (replaced.isEmpty() && removed.isEmpty()) {
            all.addAll(base.listed());
        } else {
            base.listed().stream()
                    .filter(fragment -> !removed.contains(fragment.id()) && !replaced.containsKey(fragment.id()))
                    .forEach(all::add);
            all.addAll(replaced.values());
        }
        all.addAll(added.values());
        if (!base.idsRise() || !replaced.isEmpty()) {
            all.sort(Comparator.comparingLong(Fragment::id));
        }
        return base.relist(all, removed);
    }
}
