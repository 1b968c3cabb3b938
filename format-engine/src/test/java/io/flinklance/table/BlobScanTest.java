package io.flinklance.table;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.flinklance.CorruptDataException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Blob contents in the shapes that the corpus lacks. */
class BlobScanTest {
    private static final ByteString BYTES = ByteString.copyFromUtf8("some bytes");

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1"})
    void aBlobInsideAStruct(String version) {
        LanceField blob = LanceField.of(2, "body", "large_binary", true).withMetadata(LanceField.BLOB, "true");
        LanceField struct = LanceField.of(0, "c", "struct", true, LanceField.of(1, "id", "int32", true), blob);
        List<List<Object>> rows = IntStream.range(0, 100)
                .mapToObj(i -> List.<Object>of(struct("id", i, "body", i % 7 == 0 ? null : BYTES.substring(i % 11))))
                .toList();
        assertRoundTrip(struct, version, rows);
    }

    @Test
    void anExternalBlobKeepsItsAddressAndIsNotFetched() {
        LanceField blob = LanceField.of(
                        0,
                        "c",
                        "struct",
                        true,
                        LanceField.of(1, "data", "large_binary", true),
                        LanceField.of(2, "uri", "string", true))
                .withMetadata(LanceField.EXTENSION_NAME, "lance.blob.v2");
        String absent = directory.resolve("absent.bin").toUri().toString();
        assertRoundTrip(
                blob,
                "2.2",
                List.of(
                        List.of(struct("data", null, "uri", absent)),
                        List.of(struct("data", BYTES, "uri", null)),
                        Collections.singletonList(null),
                        List.of(struct("data", null, "uri", absent + "2"))));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 1000})
    void lanceCoresBlobsReadAsWritten(int everyNthIsNull) {
        LanceField blob = Schemas.field("c struct<data large_binary, uri string>")
                .withMetadata(LanceField.EXTENSION_NAME, "lance.blob.v2");
        List<List<Object>> rows = IntStream.range(1, 40)
                .mapToObj(i -> i % everyNthIsNull == 0 ? null : struct("data", BYTES.substring(i % 5), "uri", null))
                .map(value -> ArrowAssert.row(value))
                .toList();
        StockLance.at(directory).create(new LanceSchema(List.of(blob)).toWritableArrow(), rows);

        try (LanceTable table = LanceTable.open(directory.toString());
                RowBatches scan = table.latest().scanWithBlobs(List.of("c"))) {
            ArrowAssert.assertSameRows(ArrowAssert.rows(scan), rows);
        }
    }

    @Test
    void aTruncatedBlobFileIsReportedWithItsColumn() throws IOException {
        Path path = Corpus.get("types-blob-v2-2.2").copyTo(directory);
        try (Stream<Path> files = Files.walk(path)) {
            for (Path blob :
                    files.filter(file -> file.toString().endsWith(".blob")).toList()) {
                Files.write(blob, new byte[10]);
            }
        }
        try (LanceTable table = LanceTable.open(path.toString());
                RowBatches scan = table.latest().scanWithBlobs(List.of("payload"))) {
            assertThatThrownBy(scan::next)
                    .isInstanceOf(CorruptDataException.class)
                    .hasMessageContainingAll("column 'payload'", ".blob");
        }
    }

    @Test
    void descriptorsAreNotWrittenInPlaceOfBlobs() {
        Path path = Corpus.get("types-blob-v2-2.2").copyTo(directory);
        try (LanceTable table = LanceTable.open(path.toString());
                RowBatches descriptors = table.latest().scan()) {
            assertThatThrownBy(() -> table.overwrite(descriptors))
                    .isInstanceOf(SchemaMismatchException.class)
                    .hasMessageContainingAll("'payload'", "scanWithBlobs");
        }
    }

    private void assertRoundTrip(LanceField field, String version, List<List<Object>> rows) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, new LanceSchema(List.of(field)), rows);
                LanceTable table = LanceTable.create(
                        directory.resolve("t").toString(),
                        RowBatches.of(batch),
                        TableOptions.defaults().withFileVersion(version));
                RowBatches scan = table.latest().scanWithBlobs(List.of("c"))) {
            ArrowAssert.assertSameRows(ArrowAssert.rows(scan), rows);
        }
    }

    private static Map<String, Object> struct(String first, Object firstValue, String second, Object secondValue) {
        Map<String, Object> values = new LinkedHashMap<>();
        values.put(first, firstValue);
        values.put(second, secondValue);
        return values;
    }
}
