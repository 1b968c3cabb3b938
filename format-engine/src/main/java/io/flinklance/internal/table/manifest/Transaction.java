package io.flinklance.internal.table.manifest;

import io.flinklance.table.TransactionInfo;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The record that a commit leaves of itself. It tells intent; only the manifests tell what changed.
 *
 * @param restoredVersion 0 unless this is a restore
 * @param groupDelta null on a flat table
 * @param rewrites decodes on demand, since a compaction can list a great many fragments
 */
public record Transaction(
        TransactionKind kind,
        String uuid,
        long readVersion,
        Map<String, String> properties,
        long restoredVersion,
        @Nullable GroupDelta groupDelta,
        Supplier<List<RewriteGroup>> rewrites)
        implements TransactionInfo {
    public static final String DIRECTORY = "_transactions";

    /**
     * The changes that a commit made to column groups.
     *
     * @param layoutOperation empty unless the commit only moved entries
     */
    public record GroupDelta(String layoutOperation, List<GroupRef> newOrChangedGroups) {}

    /** Fragments that compaction replaced, and those that hold their live rows in the same order. */
    public record RewriteGroup(List<Fragment> before, List<Fragment> after) {}

    @Override
    public String operation() {
        if (groupDelta != null && !groupDelta.layoutOperation().isEmpty()) {
            return groupDelta.layoutOperation();
        }
        return Arrays.stream(kind.name().split("_"))
                .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
                .collect(Collectors.joining());
    }

    public boolean isGrouped() {
        return groupDelta != null;
    }

    public List<GroupRef> changedGroups() {
        return groupDelta == null ? List.of() : groupDelta.newOrChangedGroups();
    }

    /** Returns nothing unless this is a rewrite. On a grouped table the fragments come without files. */
    public List<RewriteGroup> rewriteGroups() {
        return rewrites.get();
    }
}
