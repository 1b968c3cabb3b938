package io.flinklance.internal.connector;

import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.group.GroupSpec;
import io.flinklance.internal.table.maintenance.compact.TableCompression;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Applies to a commit the {@link WriteOptions} that describe the table. */
final class TableSetup {
    private TableSetup() {}

    /** Makes the draft a new table without columns, unless there is a table. */
    static void createIfMissing(Draft draft, WriteOptions options, FileVersion version) {
        if (draft.exists() || draft.startsAfresh()) {
            return;
        }
        draft.startAfresh(version);
        if (options.stableRowIds()) {
            draft.enableStableRowIds();
        }
    }

    /** Ends a commit's edits with those that the table's options ask for. */
    static void finishCommit(Draft draft, WriteOptions options) {
        String compression = options.compression();
        if (compression != null && draft.isEdited()) {
            // This tells whoever compacts the table how to compress it, and never makes a version by itself.
            TableCompression.record(draft, compression, options.compressionLevel());
        }
        groupNewColumns(draft, options);
    }

    /** Puts the draft's new columns where {@code column-groups} lists them. Others may not have appeared yet. */
    private static void groupNewColumns(Draft draft, WriteOptions options) {
        GroupSpec spec = options.groupSpec().orElse(null);
        if (spec == null
                || !draft.isEdited()
                || (draft.exists() && (spec.isAuto() || draft.base().groups() == null))) {
            return;
        }
        Predicate<String> isNew = column -> draft.schema().indexOf(column) >= 0
                && !(draft.exists() && draft.base().schema().indexOf(column) >= 0);
        Map<String, List<String>> named = new LinkedHashMap<>();
        spec.named()
                .forEach((group, columns) ->
                        named.put(group, columns.stream().filter(isNew).toList()));
        draft.expectGroups(new GroupSpec(named));
    }
}
