package io.flinklance.internal.table.lineage;

import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Optional;

/** The schema of a version, which a writer may remember after the version has expired. */
record VersionSchema(long version, LanceSchema schema) {
    static VersionSchema of(Manifest manifest) {
        return new VersionSchema(manifest.version(), manifest.schema());
    }

    /** It is empty if the version has expired and its schema is not remembered. */
    static Optional<VersionSchema> load(TableContext table, long version) {
        return table.history()
                .schemas()
                .of(version)
                .or(() -> table.history().tryLoad(version).map(Manifest::schema))
                .map(schema -> new VersionSchema(version, schema));
    }
}
