package io.flinklance.internal.table.api;

import io.flinklance.CommitConflictException;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.RowsOfVersion;
import io.flinklance.table.ManifestInfo;
import io.flinklance.table.RowBatches;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The input of an overwrite, with the version that the user says it was computed from. */
public record RowsComputedFrom(ManifestInfo read, RowBatches rows) implements RowBatches {
    /** Finds the version by its number. The commit time tells it from the same number in another table. */
    RowsOfVersion resolveIn(TableContext table) {
        Manifest manifest = table.log()
                .newest()
                .flatMap(newest -> table.log().find(read.version()))
                .flatMap(table.history()::tryLoad)
                .filter(found -> found.timestamp().equals(read.timestamp()))
                .orElseThrow(() -> new CommitConflictException("The overwrite of " + table.uri()
                        + " was computed from version " + read.version()
                        + ", which has expired or belongs to another table."
                        + " Nothing was committed. Run it again on the newest version."));
        return new RowsOfVersion(table, manifest, rows);
    }

    @Override
    public Schema schema() {
        return rows.schema();
    }

    @Override
    public @Nullable VectorSchemaRoot next() {
        return rows.next();
    }

    @Override
    public void close() {
        rows.close();
    }
}
