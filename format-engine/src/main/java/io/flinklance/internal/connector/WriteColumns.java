package io.flinklance.internal.connector;

import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.commit.WriteSchema;
import java.util.List;

/** Columns matched against a version of the table, in which a writer can store rows. Only a commit gives new ones ids. */
public final class WriteColumns {
    final WriteSchema written;
    final FileVersion fileVersion;

    WriteColumns(WriteSchema written, FileVersion fileVersion) {
        this.written = written;
        this.fileVersion = fileVersion;
    }

    /** The schema that the Arrow batches must have. */
    public LanceSchema schema() {
        return written.schema();
    }

    public WriteColumns select(List<String> columns) {
        return new WriteColumns(written.select(columns), fileVersion);
    }
}
