package io.flinklance.internal.file.write;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.ArrowImport;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.Corpus.Case;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LanceDb;
import io.flinklance.testing.StockLance;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.BlobFile;

/** Every expected table of the corpus, imported by us, is read back by real Lance. */
@FullSuite
class CorpusImportTest {
    @TempDir
    Path directory;

    static Stream<Case> cases() {
        return Corpus.cases().stream().filter(found -> !found.mustBeRefused());
    }

    static Stream<Case> typeCases() {
        return Corpus.cases("types-").stream();
    }

    /** A blob column is imported from its bytes, into a version that has its kind of blob. */
    static boolean hasBlobs(Case found) {
        return Files.exists(found.blobsFile(found.latestVersion()));
    }

    static void importInto(Path table, Path file, String fileVersion) {
        try (TableContext context = TableContext.isolated(TestFile.store(table))) {
            ArrowImport.run(file, context, TableOptions.defaults().withFileVersion(fileVersion));
        }
    }

    private static String fileVersion(Case found) {
        return found.description().get("file_version").asText();
    }

    @ParameterizedTest
    @MethodSource("cases")
    void everyVersionReadsBackFromTheDefaultFileVersion(Case found) throws Exception {
        for (long version : found.versions()) {
            if (hasBlobs(found)) {
                assertBlobsReadBack(found, version);
            } else {
                assertReadsBack(found.expectedFile(version), "2.2", directory.resolve(version + ".lance"));
            }
        }
    }

    static Stream<Case> olderTypeCases() {
        return typeCases().filter(found -> !fileVersion(found).equals("2.2") && !hasBlobs(found));
    }

    @ParameterizedTest
    @MethodSource("olderTypeCases")
    void everyTypeReadsBackFromOlderFileVersions(Case found) throws Exception {
        assertReadsBack(found.expectedFile(found.latestVersion()), fileVersion(found), directory.resolve("t.lance"));
    }

    static Stream<Case> casesForLanceDb() {
        return typeCases().filter(found -> !found.name().contains("pylance") && !hasBlobs(found));
    }

    @ParameterizedTest
    @MethodSource("casesForLanceDb")
    void lanceDbReadsEveryTypeBack(Case found) throws Exception {
        Path file = found.expectedFile(found.latestVersion());
        Path table = directory.resolve("t.lance");
        importInto(table, file, fileVersion(found));
        for (LanceDb lance : LanceDb.values()) {
            ArrowAssert.assertSameRows(lance.at(table).rows(), ArrowFiles.rows(file));
        }
    }

    private static void assertReadsBack(Path file, String fileVersion, Path table) throws Exception {
        importInto(table, file, fileVersion);
        ArrowAssert.assertSameRows(StockLance.at(table).exactRows(), ArrowFiles.rows(file));
        ArrowAssert.assertSameSchema(StockLance.at(table).scannedSchema(), ArrowFiles.schema(file));
    }

    private void assertBlobsReadBack(Case found, long version) throws Exception {
        Path table = directory.resolve(version + ".lance");
        try (BufferAllocator allocator = Allocators.create();
                TableContext original = TableContext.isolated(TestFile.store(found.table()));
                VectorSchemaRoot rows = blobRows(found, allocator)) {
            FileWriteOptions options = FileWriteOptions.defaults(FileVersion.parse(fileVersion(found)));
            TestFile.write(table, original.latest().schema(), options, rows, () -> 7);
            assertBlobs(table, 0, ArrowAssert.rows(rows));
        }
    }

    /** The rows of a blob case as a writer takes them. */
    static VectorSchemaRoot blobRows(Case found, BufferAllocator allocator) throws IOException {
        try (TableContext original = TableContext.isolated(TestFile.store(found.table()))) {
            LanceSchema schema = original.latest().schema();
            List<List<Object>> ids = ArrowFiles.rows(found.expectedFile(found.latestVersion()));
            List<List<Object>> blobs = ArrowFiles.rows(found.blobsFile(found.latestVersion()));
            List<List<Object>> rows = new ArrayList<>();
            for (int row = 0; row < blobs.size(); row++) {
                Object blob = blobs.get(row).get(blobs.get(row).size() - 1);
                boolean wrap = schema.requireField("payload").isBlobV2() && blob instanceof ByteString;
                rows.add(ArrowAssert.row(ids.get(row).get(0), wrap ? Map.of("data", blob) : blob));
            }
            return ArrowAssert.batch(allocator, schema, rows);
        }
    }

    /** Has Lance fetch the blobs that are not empty, which start at a row of the table. */
    static void assertBlobs(Path table, long firstRow, List<List<Object>> rows) {
        for (int row = 0; row < rows.size(); row++) {
            Object value = rows.get(row).get(1);
            if ((value instanceof Map<?, ?> struct ? struct.get("data") : value) instanceof ByteString blob
                    && !blob.isEmpty()) {
                List<Long> index = List.of(firstRow + row);
                byte[] fetched = StockLance.at(table).call(dataset -> {
                    try (BlobFile file =
                            dataset.takeBlobsByIndices(index, "payload").get(0)) {
                        return file.read();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                });
                assertThat(fetched).as("blob of row %d", row).isEqualTo(blob.toByteArray());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1", "2.2"})
    void filesAreNoLargerThanLances(String fileVersion) throws IOException {
        long ours = 0;
        long theirs = 0;
        for (Case found : typeCases()
                .filter(each -> fileVersion(each).equals(fileVersion) && !hasBlobs(each))
                .toList()) {
            Path table = directory.resolve(found.name() + ".lance");
            importInto(table, found.expectedFile(found.latestVersion()), fileVersion);
            ours += dataBytes(table);
            theirs += dataBytes(found.table());
        }
        System.out.printf("File version %s: %,d bytes, against Lance's %,d%n", fileVersion, ours, theirs);
        assertThat((double) ours).isPositive().isLessThanOrEqualTo(1.05 * theirs);
    }

    private static long dataBytes(Path table) throws IOException {
        try (Stream<Path> files = Files.walk(table)) {
            return files.filter(file -> file.getParent().endsWith("data"))
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }
}
