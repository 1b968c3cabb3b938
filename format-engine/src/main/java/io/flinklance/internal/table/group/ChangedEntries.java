package io.flinklance.internal.table.group;

import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.GroupSegment;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Where a version's groups may give other files than those of any other version of the table: an earlier one, a later
 * one, or one that a restore has left behind. It compares segments, and relies on nothing that a commit said of itself.
 *
 * @param columns the columns whose segments differ
 * @param fragmentIds the fragments that have entries in the segments which differ
 */
public record ChangedEntries(LanceSchema columns, RoaringBitmap fragmentIds) {
    private record GroupPair(GroupRef now, @Nullable GroupRef then) {}

    public static ChangedEntries of(GroupManifests manifests, Manifest manifest, Manifest other) {
        ColumnGroups groups = manifest.groups();
        ColumnGroups others = other.groups();
        RoaringBitmap ids = new RoaringBitmap();
        if (groups == null
                || (others != null
                        && others.refs().equals(groups.refs())
                        && other.schema().equals(manifest.schema()))) {
            return new ChangedEntries(new LanceSchema(List.of()), ids);
        }
        Map<Integer, GroupRef> was = others == null ? Map.of() : others.byColumn();
        Map<Integer, GroupRef> byId = new HashMap<>();
        was.values().forEach(group -> byId.put(group.id(), group));
        // No segment of the other version can list a field that came after it.
        IntPredicate isLater = id -> others != null && id > others.maxFieldId();
        IntPredicate isKnown =
                id -> isLater.test(id) || other.schema().fieldById(id).isPresent();

        Set<Integer> changed = new HashSet<>();
        Set<List<String>> compared = new HashSet<>();
        Set<GroupSegment> segments = new HashSet<>();
        List<GroupPair> pairs = new ArrayList<>();
        for (GroupRef now : groups.refs()) {
            for (int id : now.columnIds()) {
                boolean known = manifest.schema().fieldById(id).stream()
                        .allMatch(column -> Arrays.stream(column.allIds()).allMatch(isKnown));
                GroupRef then = !known ? null : isLater.test(id) ? byId.get(now.id()) : was.get(id);
                String thenPath = then == null ? "" : then.path();
                if (!now.path().isEmpty() && !now.path().equals(thenPath)) {
                    changed.add(id);
                    if (compared.add(List.of(now.path(), thenPath))) {
                        pairs.add(new GroupPair(now, then));
                    }
                }
            }
        }
        manifests.prefetch(pairs.stream()
                .flatMap(pair -> Stream.concat(Stream.of(pair.now()), Stream.ofNullable(pair.then())))
                .toList());
        for (GroupPair pair : pairs) {
            GroupRef then = pair.then();
            addDiffering(
                    manifests.segmentsOf(pair.now()), then == null ? List.of() : manifests.segmentsOf(then), segments);
        }
        manifests.addFragmentIds(segments, ids);
        return new ChangedEntries(manifest.schema().retain(column -> changed.contains(column.id())), ids);
    }

    /** A segment that only the other version has matters if it hid an entry of one that both have. */
    private static void addDiffering(List<GroupSegment> now, List<GroupSegment> then, Set<GroupSegment> differing) {
        List<GroupSegment> own = without(now, then);
        differing.addAll(own);
        if (own.size() < now.size()) {
            differing.addAll(without(then, now));
        }
    }

    private static List<GroupSegment> without(List<GroupSegment> segments, List<GroupSegment> others) {
        return segments.stream()
                .filter(segment ->
                        others.stream().noneMatch(other -> other.path().equals(segment.path())))
                .toList();
    }
}
