package io.flinklance.internal.file.read;

import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.file.read.io.ReadSizes;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.testing.Corpus;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;

/** The first data file of a corpus table's newest version. */
record CorpusFile(ObjectStore store, DataFile entry, LanceSchema schema, int rowCount) {
    static CorpusFile of(Corpus.Case source) {
        String path = source.table().toString();
        try (TableContext table = TableContext.open(path, Map.of())) {
            Manifest manifest = table.latest();
            Fragment fragment = manifest.fragments().first();
            DataFile entry = table.resolver(manifest, manifest.schema())
                    .filesOf(fragment)
                    .get(0);
            return new CorpusFile(
                    ObjectStores.open(path, Map.of()), entry, manifest.schema(), (int) fragment.physicalRows());
        }
    }

    /** The type cases that have a data file. */
    static Stream<Corpus.Case> typeCases() {
        return Corpus.cases("types-").stream().filter(each -> !each.name().contains("zero-rows"));
    }

    DataFileReader open(ReadSizes sizes, BufferAllocator allocator) {
        return DataFileReader.open(store, entry.key(), 0, sizes, new BatchMemory(allocator));
    }

    ColumnReader column(DataFileReader file, LanceField field) {
        return file.column(field, entry.layout()::columnOf);
    }
}
