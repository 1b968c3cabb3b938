package io.flinklance.internal.table.changes;

import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.schema.OpaqueBytes;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.group.FileResolver;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowLineage;

/** Makes views of one version's fragments. It belongs to one thread. */
public record FragmentViews(Manifest manifest, LanceSchema columns, FileResolver resolver) {
    public FragmentViews(TableContext table, Manifest manifest, LanceSchema columns) {
        this(manifest, columns, table.resolver(manifest, columns));
    }

    /** Returns views of another version or other columns. They keep what this has worked out, if it still holds. */
    FragmentViews at(TableContext table, Manifest other, LanceSchema otherColumns) {
        table.requireReadable(other);
        return resolver.serves(other) && columns.equals(otherColumns)
                ? new FragmentViews(other, otherColumns, resolver)
                : new FragmentViews(table, other, otherColumns);
    }

    public FragmentView of(Fragment fragment, boolean withRowIds) {
        RowLineage lineage = withRowIds
                ? new RowLineage(fragment.lineage().rowIds(), OpaqueBytes.EMPTY, OpaqueBytes.EMPTY)
                : RowLineage.NONE;
        Fragment resolved = fragment.withRootFiles(resolver.filesOf(fragment)).withLineage(lineage);
        return new FragmentView(
                manifest.version(), resolved, columns, manifest.basePaths(), manifest.hasStableRowIds());
    }
}
