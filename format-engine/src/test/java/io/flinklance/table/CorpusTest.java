package io.flinklance.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.table.Deletions;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.Corpus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every version of every table that real Lance wrote reads as Lance reads it. */
class CorpusTest {
    @TestFactory
    Stream<DynamicTest> everyVersionReadsAsInLance() {
        return forEach(Corpus.cases().stream().filter(each -> !each.mustBeRefused()), (each, allocator) -> {
            assertThat(each.versions()).hasSameSizeAs(each.description().get("versions"));
            try (LanceTable table = LanceTable.open(each.table().toString())) {
                assertThat(table.snapshots().list().stream().map(Snapshot::version))
                        .isEqualTo(each.versions());
                for (long version : each.versions()) {
                    try (VectorSchemaRoot expected = each.expected(version, allocator);
                            RowBatches scan = table.checkout(version).scan()) {
                        ArrowAssert.assertSameSchema(scan.schema(), ArrowFiles.schema(each.expectedFile(version)));
                        assertRows(scan, expected);
                    }
                }
            }
        });
    }

    @TestFactory
    Stream<DynamicTest> everyColumnReadsTheSameAlone() {
        return forEach(
                Corpus.cases("types-").stream().filter(each -> !each.name().contains("many-rows")),
                (each, allocator) -> {
                    try (LanceTable table = LanceTable.open(each.table().toString());
                            VectorSchemaRoot expected = each.expected(each.latestVersion(), allocator)) {
                        for (FieldVector column : expected.getFieldVectors()) {
                            try (RowBatches scan = table.latest().scan(List.of(column.getName()))) {
                                assertRows(scan, VectorSchemaRoot.of(column));
                            }
                        }
                    }
                });
    }

    @TestFactory
    Stream<DynamicTest> rowIdsAddressesAndVersionsAreLances() {
        return forEach(Corpus.cases().stream().filter(each -> each.name().endsWith("-stable")), (each, allocator) -> {
            try (TableContext table = TableContext.open(each.table().toString(), Map.of())) {
                for (long version : each.versions()) {
                    try (VectorSchemaRoot expected = ArrowFiles.read(each.rowIdsFile(version), allocator)) {
                        assertThat(lineage(table, table.manifest(version))).isEqualTo(expectedLineage(expected));
                    }
                }
            }
        });
    }

    @TestFactory
    Stream<DynamicTest> blobsAreFetchedAsWritten() {
        return forEach(Corpus.cases("types-blob").stream(), (each, allocator) -> {
            try (LanceTable table = LanceTable.open(each.table().toString());
                    RowBatches scan = table.latest().scanWithBlobs(List.of("payload"));
                    VectorSchemaRoot expected = ArrowFiles.read(each.blobsFile(each.latestVersion()), allocator)) {
                List<Object> fetched = new ArrayList<>();
                for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                    fetched.addAll(ArrowAssert.values(bytesOf(batch.getVector(0))));
                }

                assertThat(fetched)
                        .containsNull()
                        .containsExactlyElementsOf(ArrowAssert.values(bytesOf(expected.getVector("payload"))));
            }
        });
    }

    @ParameterizedTest
    @CsvSource({
        "refuse-legacy-0.1, legacy Lance file version 0.1",
        "refuse-unstable-2.3, unstable Lance file version 2.3"
    })
    void legacyAndUnstableTablesAreRefusedWithTheWayToConvertThem(String name, String cause) {
        String path = Corpus.get(name).table().toString();
        assertThatThrownBy(() -> {
                    try (LanceTable table = LanceTable.open(path);
                            RowBatches scan = table.latest().scan()) {
                        scan.next();
                    }
                })
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContainingAll(name, cause, "lance.write_dataset");
    }

    private static Stream<DynamicTest> forEach(
            Stream<Corpus.Case> cases, BiConsumer<Corpus.Case, BufferAllocator> test) {
        return cases.map(each -> DynamicTest.dynamicTest(each.name(), () -> {
            try (BufferAllocator allocator = Allocators.create()) {
                test.accept(each, allocator);
            }
        }));
    }

    private static void assertRows(RowBatches scan, VectorSchemaRoot expected) {
        List<List<Object>> rows = new ArrayList<>();
        for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
            ArrowAssert.assertSameSchema(
                    new Schema(batch.getSchema().getFields()),
                    new Schema(expected.getSchema().getFields()));
            rows.addAll(ArrowAssert.rows(batch));
        }
        ArrowAssert.assertSameRows(rows, expected);
    }

    private static FieldVector bytesOf(FieldVector blobs) {
        return blobs instanceof StructVector struct ? struct.getChild("data") : blobs;
    }

    private static List<List<Long>> lineage(TableContext table, Manifest manifest) {
        List<List<Long>> rows = new ArrayList<>();
        for (Fragment fragment : manifest.fragments()) {
            org.roaringbitmap.RoaringBitmap deleted = Deletions.read(table, manifest.basePaths(), fragment);
            long[] ids = RowIdCodec.rowIds(fragment);
            long[] created = RowIdCodec.createdAt(fragment);
            long[] updated = RowIdCodec.updatedAt(fragment);
            for (int row = 0; row < ids.length; row++) {
                if (!deleted.contains(row)) {
                    rows.add(List.of(ids[row], fragment.rowAddress(row), created[row], updated[row]));
                }
            }
        }
        return rows;
    }

    private static List<List<Long>> expectedLineage(VectorSchemaRoot expected) {
        List<String> columns = List.of("_rowid", "_rowaddr", "_row_created_at_version", "_row_last_updated_at_version");
        return IntStream.range(0, expected.getRowCount())
                .mapToObj(row -> columns.stream()
                        .map(name -> ((UInt8Vector) expected.getVector(name)).get(row))
                        .toList())
                .toList();
    }
}
