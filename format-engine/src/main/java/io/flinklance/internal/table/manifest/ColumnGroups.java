package io.flinklance.internal.table.manifest;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts that a grouped root adds to a flat manifest.
 *
 * @param maxFieldId the highest field id ever used, since grouped tables never reuse one
 * @param stableIdsSince from this version on, a field id has always meant the same column, and a fragment id the same rows
 * @param schemaBase null if the root holds the whole schema
 * @param scope null if anything may differ from the version before, as always in revision 1
 */
public record ColumnGroups(
        int revision,
        List<GroupRef> refs,
        int maxFieldId,
        int nextGroupId,
        long stableIdsSince,
        @Nullable SchemaBase schemaBase,
        @Nullable CommitScope scope) {
    public static final int NEWEST_REVISION = 2;

    /** Returns whether the revision has pages, schema bases and overlays. */
    public boolean isPaged() {
        return revision > 1;
    }

    /** Returns the group of each grouped top-level column, by its field id. */
    public Map<Integer, GroupRef> byColumn() {
        Map<Integer, GroupRef> groups = new HashMap<>();
        for (GroupRef ref : refs) {
            ref.columnIds().forEach(id -> groups.put(id, ref));
        }
        return groups;
    }
}
