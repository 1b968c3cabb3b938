package io.flinklance.internal.table.group;

import io.flinklance.internal.table.manifest.GroupKind;
import io.flinklance.internal.table.manifest.GroupRef;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which group each column belongs to while one commit is being made. */
public final class GroupPlan {
    /** This limit trades the number of manifests that a fold writes against what a narrow reader loads. */
    public static final int MAX_AUTOMATIC_COLUMNS = 64;
    /** Filled columns get a group of their own until there are this many; then they share. */
    static final int MAX_SEPARATE_FILLED_GROUPS = 32;

    private final Map<Integer, GroupRef> groups = new TreeMap<>();
    private final long version;
    private int nextGroupId;

    public GroupPlan(List<GroupRef> existing, int nextGroupId, long version) {
        existing.forEach(this::update);
        this.nextGroupId = nextGroupId;
        this.version = version;
    }

    public List<GroupRef> refs() {
        return List.copyOf(groups.values());
    }

    public int nextGroupId() {
        return nextGroupId;
    }

    public void update(GroupRef group) {
        groups.put(group.id(), group);
    }

    public Set<Integer> groupedColumns() {
        return groups.values().stream()
                .flatMap(group -> group.columnIds().stream())
                .collect(Collectors.toSet());
    }

    /** Takes the columns out of their groups, and drops the groups that this empties. */
    public void remove(Predicate<Integer> columnId) {
        groups.replaceAll((id, group) -> group.withColumnIds(
                group.columnIds().stream().filter(columnId.negate()).toList()));
        groups.values().removeIf(group -> group.columnIds().isEmpty());
    }

    public void addToNamed(String name, List<Integer> columnIds) {
        join(find(name).orElseGet(() -> create(name, GroupKind.NAMED)), columnIds);
    }

    public Optional<GroupRef> find(String name) {
        return groups.values().stream()
                .filter(group -> group.name().equals(name))
                .findFirst();
    }

    /** Joins the newest automatic group until it is full, then starts another. */
    public void addToAutomatic(List<Integer> columnIds) {
        for (int at = 0; at < columnIds.size(); ) {
            GroupRef group = newestWithRoom(GroupKind.AUTOMATIC, 1)
                    .orElseGet(() -> createNumbered("auto-", GroupKind.AUTOMATIC));
            int end = Math.min(
                    columnIds.size(),
                    at + MAX_AUTOMATIC_COLUMNS - group.columnIds().size());
            join(group, columnIds.subList(at, end));
            at = end;
        }
    }

    /** Keeps columns that are filled together in one group, apart from those that are ingested. */
    public void addToFilled(List<Integer> columnIds) {
        GroupKind filled = GroupKind.FILLED;
        boolean crowded =
                groups.values().stream().filter(g -> g.kind() == filled).count() >= MAX_SEPARATE_FILLED_GROUPS;
        Optional<GroupRef> shared = crowded ? newestWithRoom(filled, columnIds.size()) : Optional.empty();
        join(shared.orElseGet(() -> createNumbered("filled-", filled)), columnIds);
    }

    private Optional<GroupRef> newestWithRoom(GroupKind kind, int columns) {
        return groups.values().stream()
                .filter(group -> group.kind() == kind)
                .reduce((older, newer) -> newer)
                .filter(group -> group.columnIds().size() + columns <= MAX_AUTOMATIC_COLUMNS);
    }

    /** Skips numbers whose name a user has given to a group. */
    private GroupRef createNumbered(String prefix, GroupKind kind) {
        while (find(prefix + nextGroupId).isPresent()) {
            nextGroupId++;
        }
        return create(prefix + nextGroupId, kind);
    }

    private GroupRef create(String name, GroupKind kind) {
        return new GroupRef(nextGroupId++, name, kind, List.of(), "", 0, version, 0);
    }

    private void join(GroupRef group, List<Integer> columnIds) {
        update(group.withColumnIds(
                Stream.concat(group.columnIds().stream(), columnIds.stream()).toList()));
    }
}
