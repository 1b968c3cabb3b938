package io.flinklance.internal.file.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklance.UnsupportedFeatureException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.Corpus.Case;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.StockLance;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;

/** We append to each table of the corpus, and lance-core carries on from there. */
@FullSuite
class CorpusAppendTest {
    @TempDir
    Path directory;

    static Stream<Case> cases() {
        return CorpusImportTest.cases().filter(found -> !CorpusImportTest.hasBlobs(found));
    }

    static Stream<Case> blobCases() {
        return CorpusImportTest.cases().filter(CorpusImportTest::hasBlobs);
    }

    @ParameterizedTest
    @MethodSource("cases")
    void lanceAppendsDeletesAndCompactsOnTopOfOurAppend(Case found) throws Exception {
        Path table = found.copyTo(directory);
        Path file = found.expectedFile(found.latestVersion());
        StockLance lance = StockLance.at(table);
        List<List<Object>> rows = ArrowFiles.rows(file);
        List<String> indexes = lance.indexNames();

        try {
            CorpusImportTest.importInto(table, file, "2.2");
        } catch (UnsupportedFeatureException refusal) {
            assertLanceAloneFails(found, refusal, control -> control.appendOwnRows(1));
            return;
        }
        assertIndexedQueriesAreRight(lance);

        lance.appendOwnRows(rows.size());
        List<List<Object>> withIds = lance.exactRows(new ScanOptions.Builder().withRowId(true));
        ArrowAssert.assertSameRows(withoutIds(withIds.stream()), repeated(rows, 3));

        List<List<Object>> kept =
                withoutIds(withIds.stream().filter(row -> ((Number) row.get(row.size() - 1)).longValue() % 3 != 0));
        lance.delete("_rowid % 3 = 0");
        try {
            lance.compact();
        } catch (Exception failure) {
            assertLanceAloneFails(
                    found,
                    failure,
                    control -> control.appendOwnRows(1).delete("_rowid % 3 = 0").compact());
        }
        List<List<Object>> compacted = lance.exactRows();
        assertThat(compacted.equals(kept) || counted(compacted).equals(counted(kept)))
                .as("the same rows, in any order")
                .isTrue();
        assertThat(lance.indexNames()).containsExactlyInAnyOrderElementsOf(indexes);
        assertIndexedQueriesAreRight(lance);
    }

    @ParameterizedTest
    @MethodSource("blobCases")
    void lanceFetchesTheBlobsThatWeAppend(Case found) throws IOException {
        Path table = found.copyTo(directory);
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows = CorpusImportTest.blobRows(found, allocator);
                LanceTable ours = LanceTable.open(table.toString())) {
            List<List<Object>> expected = ArrowAssert.rows(rows);
            ours.append(RowBatches.of(rows));
            StockLance lance = StockLance.at(table).append(rows).delete("_rowid = 0");
            CorpusImportTest.assertBlobs(table, rows.getRowCount() - 1, expected);
            try {
                lance.compact();
                CorpusImportTest.assertBlobs(table, rows.getRowCount() - 1, expected);
            } catch (RuntimeException | AssertionError failure) {
                assertLanceAloneFails(found, failure, control -> {
                    control.append(rows).compact();
                    CorpusImportTest.assertBlobs(Path.of(control.uri()), rows.getRowCount(), expected);
                });
            }
        }
    }

    /** A step may fail only if Lance cannot do it either, on a copy of the table that we never touched. */
    private void assertLanceAloneFails(Case found, Throwable failure, Consumer<StockLance> steps) {
        Throwable own = catchThrowable(() -> steps.accept(StockLance.at(found.copyTo(directory.resolve("control")))));
        if (own == null) {
            throw new AssertionError("Lance alone can do this", failure);
        }
        System.out.printf(
                "%s: Lance alone fails too: %.120s%n",
                found, String.valueOf(own.getMessage()).replace('\n', ' '));
    }

    private static List<List<Object>> withoutIds(Stream<List<Object>> rows) {
        return rows.map(row -> row.subList(0, row.size() - 1)).toList();
    }

    /** Looks up some values of each indexed column, and compares with what a full scan holds. */
    private static void assertIndexedQueriesAreRight(StockLance lance) {
        List<String> indexed = lance.call(dataset -> dataset.getIndexes().stream()
                .flatMap(index -> index.fields().stream())
                .flatMap(id -> dataset.getLanceSchema().fields().stream().filter(field -> field.getId() == id))
                .map(field -> field.getName())
                .distinct()
                .toList());
        for (String column : indexed) {
            List<Object> values =
                    lance.rows(column).stream().map(row -> row.get(0)).toList();
            for (int row = 0; row < values.size(); row += 1 + values.size() / 3) {
                Object value = values.get(row);
                if (value instanceof Number || value instanceof String) {
                    String filter = "`%s` = %s".formatted(column, value instanceof String ? "'" + value + "'" : value);
                    assertThat(lance.query(filter, column)).as(filter).hasSize(Collections.frequency(values, value));
                } else if (value instanceof List<?> vector && vector.get(0) instanceof Float) {
                    assertThat(nearest(lance, column, vector))
                            .as("nearest in " + column)
                            .isEqualTo(vector);
                }
            }
        }
    }

    private static Object nearest(StockLance lance, String column, List<?> vector) {
        float[] key = new float[vector.size()];
        IntStream.range(0, key.length).forEach(i -> key[i] = (Float) vector.get(i));
        Query query = new Query.Builder()
                .setColumn(column)
                .setKey(key)
                .setK(1)
                .setNprobes(100)
                .setRefineFactor(1000)
                .setUseIndex(true)
                .build();
        return lance.rows(new ScanOptions.Builder()
                        .columns(List.of(column, "_distance"))
                        .nearest(query))
                .get(0)
                .get(0);
    }

    private static List<List<Object>> repeated(List<List<Object>> rows, int times) {
        return Collections.nCopies(times, rows).stream().flatMap(List::stream).toList();
    }

    private static Map<List<Object>, Long> counted(List<List<Object>> rows) {
        return rows.stream().collect(Collectors.groupingBy(row -> row, Collectors.counting()));
    }
}
