package io.flinklance.internal.table.manifest;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The parts that a grouped root adds to a flat manifest.
 *
 * @param maxFieldId the highest field id ever used, since grouped tables never reuse one
 * @param stableIdsSince from this version on, a field id has always meant the same column, and a fragment id the same rows
 */
public record ColumnGroups(List<GroupRef> refs, int maxFieldId, int nextGroupId, long stableIdsSince) {

    /** Returns the group of each grouped top-level column, by its field id. */
    public Map<Integer, GroupRef> byColumn() {
        Map<Integer, GroupRef> groups = new HashMap<>();
        for (GroupRef ref : refs) {
            ref.columnIds().forEach(id -> groups.put(id, ref));
        }
        return groups;
    }
}
