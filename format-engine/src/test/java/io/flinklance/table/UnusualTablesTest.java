package io.flinklance.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.proto.TableProto;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.FeatureFlags;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.ManifestMessages;
import io.flinklance.internal.table.manifest.RowLineage;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.LanceDb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Valid tables of kinds that the corpus cannot hold. */
class UnusualTablesTest {
    private static final List<String> SOURCES = List.of(
            "types-basic-2.2", "types-basic-2.0", Corpus.isGenerated() ? "types-basic-2.1" : "types-basic-2.1-pylance");

    @TempDir
    Path directory;

    @Test
    void filesOfMixedVersionsBehindBasePaths() throws IOException {
        List<List<Object>> expected = new ArrayList<>();
        try (BufferAllocator allocator = Allocators.create()) {
            for (String name : SOURCES) {
                try (VectorSchemaRoot rows = Corpus.get(name).expected(1, allocator)) {
                    expected.addAll(ArrowAssert.rows(rows));
                }
            }
        }
        ArrowAssert.assertSameRows(scan(mixedView()), expected);
    }

    @Test
    void lance12ReadsTheMixedTableAsWeDo() throws Exception {
        Path view = mixedView();
        ArrowAssert.assertSameRows(scan(view), LanceDb.LANCE12.at(view).rows());
    }

    @Test
    void largeValuesInATinyFileComeInSmallBatches() {
        LanceSchema schema = new LanceSchema(List.of(LanceField.of(0, "text", "string", true)));
        List<List<Object>> rows = Collections.nCopies(500, List.of("x".repeat(100_000)));
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot input = ArrowAssert.batch(allocator, schema, rows);
                LanceTable table = LanceTable.create(directory.resolve("t").toString(), RowBatches.of(input));
                RowBatches scan = table.latest().scan()) {
            int seen = 0;
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                assertThat(batch.getVector(0).getBufferSize()).isLessThan(16 << 20);
                seen += batch.getRowCount();
            }
            assertThat(seen).isEqualTo(rows.size());
        }
    }

    /** A manifest with one fragment from each source. The last base is a plain directory and the others are tables. */
    private Path mixedView() throws IOException {
        long flags = FeatureFlags.BASE_PATHS | FeatureFlags.MIXED_FILE_VERSIONS;
        TableProto.Header.Builder header = TableProto.Header.newBuilder()
                .setVersion(1)
                .setReaderFlags(flags)
                .setWriterFlags(flags)
                .setMaxFragmentId(SOURCES.size() - 1)
                .setDataFormat(
                        TableProto.DataFormat.newBuilder().setName("lance").setVersion("2.2"));
        List<Fragment> fragments = new ArrayList<>();
        LanceSchema schema = null;
        for (int id = 0; id < SOURCES.size(); id++) {
            Path source = Corpus.get(SOURCES.get(id)).copyTo(directory);
            boolean root = id < SOURCES.size() - 1;
            header.addBasePathsBuilder()
                    .setId(id)
                    .setTableRoot(root)
                    .setUri((root ? source : source.resolve("data")).toString());
            try (TableContext table = TableContext.open(source.toString(), Map.of())) {
                Fragment fragment = table.latest().fragments().first();
                DataFile file = fragment.rootFiles().get(0);
                DataFile based = new DataFile(file.path(), file.layout(), file.sizeBytes(), id);
                fragments.add(new Fragment(id, fragment.physicalRows(), List.of(based), null, RowLineage.NONE));
                schema = table.latest().schema();
            }
        }
        Path view = directory.resolve("view.lance");
        Files.createDirectories(view.resolve(ManifestNaming.DIRECTORY));
        Manifest manifest = new Manifest(
                ManifestMessages.toValue(header), schema, FragmentSet.of(fragments), List.of(), null, null);
        try (TableContext context = TableContext.open(view.toString(), Map.of())) {
            Files.write(
                    view.resolve(ManifestNaming.V2.key(1)),
                    context.history().codec().encode(manifest));
        }
        return view;
    }

    private static List<List<Object>> scan(Path path) {
        try (LanceTable table = LanceTable.open(path.toString());
                RowBatches scan = table.latest().scan()) {
            return ArrowAssert.rows(scan);
        }
    }
}
