package io.flinklance.internal.table.group;

import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.manifest.ColumnGroups;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FileLayout;
import io.flinklance.internal.table.manifest.FileTable;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.GroupSegment;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the files that hold a projection's values in one version, on either layout. A group manifest is loaded only
 * when a fragment needs it. One thread at a time may use it.
 */
public final class FileResolver {
    private static final Comparator<DataFile> LOWEST_FIRST = Comparator.comparingInt(DataFile::level)
            .thenComparingInt(file -> file.layout().fieldId(0))
            .thenComparing(DataFile::path);

    private final GroupManifests manifests;
    private final List<ColumnsOfGroup> byGroup = new ArrayList<>();
    /** These are held here so that a projection wider than the cache does not load a segment twice. */
    private final Map<String, FileTable> loaded = new HashMap<>();

    private final Map<List<FileLayout>, FileLayout> unions = new HashMap<>();

    /** The projected columns of one group, or with a null group those kept in the root. */
    private record ColumnsOfGroup(@Nullable GroupRef group, MissingFields fields) {}

    public FileResolver(GroupManifests manifests, Manifest manifest, LanceSchema projection) {
        this.manifests = manifests;
        ColumnGroups groups = manifest.groups();
        Map<Integer, GroupRef> byColumn = groups == null ? Map.of() : groups.byColumn();
        IdentityHashMap<GroupRef, List<LanceField>> grouped = new IdentityHashMap<>();
        List<LanceField> inRoot = new ArrayList<>();
        for (LanceField column : projection.fields()) {
            GroupRef group = byColumn.get(column.id());
            (group == null ? inRoot : grouped.computeIfAbsent(group, g -> new ArrayList<>())).add(column);
        }
        byGroup.add(new ColumnsOfGroup(null, MissingFields.of(inRoot)));
        grouped.forEach((group, columns) -> byGroup.add(new ColumnsOfGroup(group, MissingFields.of(columns))));
    }

    /**
     * Returns one entry per file, listing only the projected fields that it supplies, with overlays last and the lowest of them first. A field in no entry is null in
     * every row. The form does not depend on the layout: equal results mean equal values.
     */
    public List<DataFile> filesOf(Fragment fragment) {
        List<DataFile> found = new ArrayList<>();
        for (ColumnsOfGroup columns : byGroup) {
            MissingFields left = columns.fields().take(fragment.rootFiles(), found);
            GroupRef group = columns.group();
            if (!left.isEmpty() && group != null && !group.path().isEmpty() && fragment.id() <= group.maxFragmentId()) {
                takeFromGroup(group.path(), fragment.id(), left, found);
            }
        }
        return canonical(found);
    }

    private void takeFromGroup(String headKey, long fragmentId, MissingFields missing, List<DataFile> found) {
        MissingFields left = missing.take(filesIn(headKey, fragmentId), found);
        List<GroupSegment> segments = table(headKey).segments();
        for (int i = segments.size() - 1; i >= 0 && !left.isEmpty(); i--) {
            GroupSegment segment = segments.get(i);
            if (fragmentId >= segment.minFragmentId() && fragmentId <= segment.maxFragmentId()) {
                left = left.take(filesIn(segment.path(), fragmentId), found);
            }
        }
    }

    private List<DataFile> filesIn(String key, long fragmentId) {
        return manifests.filesOf(table(key), key, fragmentId);
    }

    private FileTable table(String key) {
        return loaded.computeIfAbsent(key, manifests::load);
    }

    private List<DataFile> canonical(List<DataFile> found) {
        if (found.size() < 2) {
            return found;
        }
        List<DataFile> merged = new ArrayList<>(2);
        for (DataFile file : found) {
            int at = 0;
            while (at < merged.size() && !merged.get(at).isSameFileAs(file)) {
                at++;
            }
            if (at == merged.size()) {
                merged.add(file);
            } else {
                List<FileLayout> pair = List.of(merged.get(at).layout(), file.layout());
                merged.set(
                        at,
                        file.withLayout(
                                unions.computeIfAbsent(pair, p -> p.get(0).union(p.get(1)))));
            }
        }
        merged.sort(LOWEST_FIRST);
        return merged;
    }

    /**
     * Returns the projected columns whose values may differ between two versions, in fragments that both have. The
     * roots alone decide: columns of a group whose content revision is the same are left out.
     */
    public static List<LanceField> columnsThatMayDiffer(Manifest before, Manifest after, LanceSchema projection) {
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

    private static boolean sameContent(@Nullable GroupRef was, @Nullable GroupRef is) {
        return was != null && is != null && was.id() == is.id() && was.contentRevision() == is.contentRevision();
    }
}
