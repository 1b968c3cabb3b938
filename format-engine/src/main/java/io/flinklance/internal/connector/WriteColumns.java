package io.flinklance.internal.connector;

import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.commit.WriteSchema;
import java.util.List;

/** Columns that were matched against a version of the table, so that a writer can store rows in them. */
public record WriteColumns(WriteSchema written, FileVersion fileVersion) {
    /** The schema that the Arrow batches must have. */
    public LanceSchema schema() {
        return written.schema();
    }

    public WriteColumns select(List<String> columns) {
        return new WriteColumns(written.select(columns), fileVersion);
    }
}
