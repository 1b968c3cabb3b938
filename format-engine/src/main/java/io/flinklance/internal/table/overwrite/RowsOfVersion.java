package io.flinklance.internal.table.overwrite;

import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.table.RowBatches;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Rows that come from one version of a table, and say so to an overwrite that draws on them. */
public record RowsOfVersion(TableContext table, Manifest manifest, RowBatches rows) implements RowBatches {
    @Override
    public Schema schema() {
        return rows.schema();
    }

    @Override
    public @Nullable VectorSchemaRoot next() {
        OverwriteInput.noteRead(table, manifest);
        try {
            return rows.next();
        } catch (ObjectNotFoundException e) {
            throw table.history().explain(manifest, e);
        }
    }

    @Override
    public void close() {
        rows.close();
    }
}
