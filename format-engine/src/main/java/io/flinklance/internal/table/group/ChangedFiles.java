package io.flinklance.internal.table.group;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.CommitScope;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.GroupSegment;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Narrows down where two versions of a table may have other values, without looking at all their fragments. */
public final class ChangedFiles {
    private ChangedFiles() {}

    /**
     * Returns the projected columns whose values may differ, in fragments that both versions have. The roots alone
     * decide: by the scope of the newer one if it follows directly, and else by the content revisions of the groups.
     */
    public static List<LanceField> columns(Manifest before, Manifest after, LanceSchema projection) {
        CommitScope scope = after.scopeSince(before);
        if (scope != null) {
            return projection.fields().stream()
                    .filter(column -> scope.columnIds().contains(column.id()))
                    .toList();
        }
        ColumnGroups older = before.groups();
        ColumnGroups newer = after.groups();
        if (older == null || newer == null) {
            return projection.fields();
        }
        Map<Integer, GroupRef> was = older.byColumn();
        Map<Integer, GroupRef> is = newer.byColumn();
        return projection.fields().stream()
                .filter(column -> !sameContent(was.get(column.id()), is.get(column.id())))
                .toList();
    }

    /**
     * Works as {@link #fragments} does, for one who has held the earlier version for a while, or has none yet. It also
     * returns null if an object is gone, as when that version has expired.
     */
    public static @Nullable RoaringBitmap fragmentsIfKnown(
            GroupManifests manifests, @Nullable Manifest before, Manifest after, List<LanceField> columns) {
        try {
            return before == null ? null : fragments(manifests, before, after, columns);
        } catch (ObjectNotFoundException expired) {
            return null;
        }
    }

    /** A dropped field takes its values from every fragment, and no page or group manifest need show that. */
    private static boolean losesAField(LanceSchema before, LanceSchema after, List<LanceField> columns) {
        return !columns.isEmpty()
                && !before.equals(after)
                && columns.stream()
                        .flatMapToInt(column -> Arrays.stream(column.allIds()))
                        .anyMatch(id -> before.fieldById(id).isPresent()
                                && after.fieldById(id).isEmpty());
    }

    private static boolean sameContent(@Nullable GroupRef was, @Nullable GroupRef is) {
        return was != null && is != null && was.id() == is.id() && was.contentRevision() == is.contentRevision();
    }

    /**
     * Returns at least the ids of the fragments that came, went or changed, or that have other files for these columns,
     * which may be of either version. It returns null if that may be any.
     */
    public static @Nullable RoaringBitmap fragments(
            GroupManifests manifests, Manifest before, Manifest after, List<LanceField> columns) {
        ColumnGroups older = before.groups();
        ColumnGroups newer = after.groups();
        if (older == null
                || newer == null
                || before.version() > after.version()
                || !after.hasStableIdsSince(before.version())
                || losesAField(before.schema(), after.schema(), columns)) {
            return null;
        }
        Map<Integer, GroupRef> was = columns.isEmpty() ? Map.of() : older.byColumn();
        Map<Integer, GroupRef> is = columns.isEmpty() ? Map.of() : newer.byColumn();
        Map<Integer, GroupRef> groups = new HashMap<>();
        for (LanceField column : columns) {
            GroupRef then = was.get(column.id());
            GroupRef now = is.get(column.id());
            boolean stayed = then == null ? now == null : now != null && now.id() == then.id();
            if (!stayed && before.schema().fieldById(column.id()).isPresent()) {
                return null;
            }
            if (now != null) {
                groups.put(now.id(), now);
            }
        }
        // A group's entries only ever change by a new manifest that lists the fragment.
        Set<GroupSegment> added = new HashSet<>();
        Map<Integer, GroupRef> olderById = new HashMap<>();
        older.refs().forEach(ref -> olderById.put(ref.id(), ref));
        List<GroupRef> changed = groups.values().stream()
                .filter(now -> !now.path()
                        .equals(Optional.ofNullable(olderById.get(now.id()))
                                .map(GroupRef::path)
                                .orElse(null)))
                .toList();
        manifests.prefetch(changed.stream()
                .flatMap(now -> Stream.concat(Stream.of(now), Stream.ofNullable(olderById.get(now.id()))))
                .toList());
        for (GroupRef now : changed) {
            GroupRef then = olderById.get(now.id());
            List<String> known = then == null ? List.of() : manifests.keysOf(then);
            manifests.segmentsOf(now).stream()
                    .filter(segment -> !known.contains(segment.path()))
                    .forEach(added::add);
        }

        RoaringBitmap ids = before.fragments().idsThatMayDiffer(after.fragments());
        manifests.addFragmentIds(added, ids);
        return ids;
    }
}
