package io.flinklance.internal.table.lineage;

import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The schema of a version, which a writer may remember after the version has expired.
 *
 * @param loaded null if only the schema is at hand
 */
record VersionSchema(
        long version, LanceSchema schema, @Nullable Manifest loaded) {
    static VersionSchema of(Manifest manifest) {
        return new VersionSchema(manifest.version(), manifest.schema(), manifest);
    }

    /** It is empty if the version has expired and its schema is not remembered. */
    static Optional<VersionSchema> load(TableContext table, long version) {
        return table.history()
                .schemas()
                .of(version)
                .map(schema -> new VersionSchema(version, schema, null))
                .or(() -> table.history().tryLoad(version).map(VersionSchema::of));
    }

    Optional<Manifest> manifest(TableContext table) {
        return loaded != null ? Optional.of(loaded) : table.history().tryLoad(version);
    }
}
