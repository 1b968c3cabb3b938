package io.flinklance.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the generated cases working on machines where the other tests use the outside corpus. */
class GeneratedCorpusTest {
    static List<String> readableCases() {
        return GeneratedCorpus.names().stream()
                .filter(name -> !name.startsWith("refuse-"))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("readableCases")
    void theNewestVersionReadsAsInLance(String name) throws IOException {
        Corpus.Case found = GeneratedCorpus.get(name);
        try (LanceTable table = LanceTable.open(found.table().toString());
                RowBatches scan = table.latest().scan()) {
            ArrowAssert.assertSameRows(
                    ArrowAssert.rows(scan), ArrowFiles.rows(found.expectedFile(found.latestVersion())));
        }
    }

    @Test
    void theHistoriesHaveEachKindOfCommit() {
        assertThat(GeneratedCorpus.names().stream()
                        .filter(name -> name.startsWith("history-"))
                        .flatMap(name ->
                                GeneratedCorpus.get(name).description().findValuesAsText("transaction").stream()))
                .contains(
                        "Append",
                        "CreateIndex",
                        "Delete",
                        "Merge",
                        "Overwrite",
                        "Project",
                        "ReserveFragments",
                        "Restore",
                        "Rewrite",
                        "Update",
                        "UpdateConfig");
    }
}
