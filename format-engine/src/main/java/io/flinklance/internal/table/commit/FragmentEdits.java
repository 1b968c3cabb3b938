package io.flinklance.internal.table.commit;

import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A draft's fragments: those of the version it starts from, and what it did to them. */
final class FragmentEdits {
    private final FragmentSet origin;
    private final Map<Long, Fragment> changed = new TreeMap<>();
    private final Set<Long> removed = new TreeSet<>();
    private final Map<Long, Fragment> added = new TreeMap<>();

    FragmentEdits(FragmentSet origin) {
        this.origin = origin;
    }

    @Nullable
    Fragment find(long id) {
        Fragment edited = added.getOrDefault(id, changed.get(id));
        return edited != null || removed.contains(id) ? edited : origin.find(id);
    }

    void add(Fragment fragment) {
        added.put(fragment.id(), fragment);
    }

    void update(Fragment fragment) {
        (added.containsKey(fragment.id()) ? added : changed).put(fragment.id(), fragment);
    }

    void remove(long id) {
        if (added.remove(id) == null) {
            changed.remove(id);
            removed.add(id);
        }
    }

    Collection<Fragment> added() {
        return added.values();
    }

    Collection<Fragment> changed() {
        return changed.values();
    }

    Set<Long> removed() {
        return removed;
    }

    FragmentSet all() {
        return origin.edit(changed, removed, added.values());
    }
}
