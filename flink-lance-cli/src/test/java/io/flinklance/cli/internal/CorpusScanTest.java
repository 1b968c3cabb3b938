package io.flinklance.cli.internal;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.FullSuite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

@FullSuite
class CorpusScanTest {
    @TempDir
    Path folder;

    @TestFactory
    Stream<DynamicTest> printsWhatLanceReads() {
        return Corpus.cases().stream().map(table -> DynamicTest.dynamicTest(table.name(), () -> check(table)));
    }

    private void check(Corpus.Case table) throws IOException {
        if (table.mustBeRefused()) {
            assertThat(Cli.failure("scan", table.table())).containsAnyOf("0.1", "2.3");
            return;
        }
        Path file = folder.resolve("scan.arrow");
        long version = table.latestVersion();
        Cli.lines("scan", table.table(), "--version", version, "--format", "arrow", "-o", file);
        ArrowAssert.assertSameSchema(ArrowFiles.schema(file), ArrowFiles.schema(table.expectedFile(version)));
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot printed = ArrowFiles.read(file, allocator);
                VectorSchemaRoot expected = table.expected(version, allocator)) {
            ArrowAssert.assertSameRows(printed, expected);
            List<String> lines =
                    Cli.lines("scan", table.table(), "--version", version, "--format", "jsonl", "--limit", 20);
            assertThat(lines).hasSize(Math.min(20, expected.getRowCount()));
            for (String line : lines) {
                assertThat(new ObjectMapper().readTree(line))
                        .hasSize(expected.getFieldVectors().size());
            }
        }
    }
}
