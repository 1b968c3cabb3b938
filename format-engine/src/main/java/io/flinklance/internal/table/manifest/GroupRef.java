package io.flinklance.internal.table.manifest;

import io.flinklance.internal.schema.LanceSchema;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A root's reference to one column group.
 *
 * @param columnIds top-level fields; their descendants belong with them
 * @param path the group manifest's key, or empty while the group has no files
 * @param sizeBytes of the group manifest, or 0 if it is not known
 * @param contentRevision the last version that changed these columns in existing fragments
 * @param maxFragmentId no fragment above this has files in the group
 */
public record GroupRef(
        int id,
        String name,
        GroupKind kind,
        List<Integer> columnIds,
        String path,
        long sizeBytes,
        long contentRevision,
        long maxFragmentId) {

    public static final String DIRECTORY = "_column_manifests";

    public GroupRef withColumnIds(List<Integer> ids) {
        return new GroupRef(id, name, kind, List.copyOf(ids), path, sizeBytes, contentRevision, maxFragmentId);
    }

    public GroupRef withManifest(String newPath, long newSizeBytes, long newMaxFragmentId) {
        return new GroupRef(id, name, kind, columnIds, newPath, newSizeBytes, contentRevision, newMaxFragmentId);
    }

    public GroupRef withContentRevision(long version) {
        return new GroupRef(id, name, kind, columnIds, path, sizeBytes, version, maxFragmentId);
    }

    /** Returns the ids of this group's columns in the schema, descendants included. */
    public Set<Integer> fieldIds(LanceSchema schema) {
        Set<Integer> ids = new HashSet<>();
        for (int columnId : columnIds) {
            schema.fieldById(columnId)
                    .ifPresent(column -> Arrays.stream(column.allIds()).forEach(ids::add));
        }
        return ids;
    }

    public static Set<Integer> fieldIds(List<GroupRef> groups, LanceSchema schema) {
        return groups.stream().flatMap(group -> group.fieldIds(schema).stream()).collect(Collectors.toSet());
    }
}
