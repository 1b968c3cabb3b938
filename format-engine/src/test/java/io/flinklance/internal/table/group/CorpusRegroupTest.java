package io.flinklance.internal.table.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that real Lance wrote, with every odd way to list files, go into groups and come back unchanged. */
class CorpusRegroupTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "history-alter-columns-2.1-pylance",
                "history-alter-nested-2.0",
                "history-alter-nested-2.2",
                "history-append-partial-2.0",
                "history-indexes-2.2",
                "history-upsert-partial-indexed-2.2-stable",
                "history-v1-names-2.2",
                "types-blob-2.0",
                "types-packed-struct-2.0",
                "types-packed-struct-2.2",
                "upstream-v0.15.0-v2_with_files"
            })
    void groupingAndUngroupingChangeNoValue(String name, @TempDir Path directory) {
        Path path = Corpus.get(name).copyTo(directory);
        StockLance stock = StockLance.at(path);
        List<List<Object>> before = stock.exactRows();
        List<String> indices = stock.indexNames();
        try (TableHandle table = Tables.handle(path)) {
            table.group("auto");
            table.group("first:" + table.context().latest().schema().names().get(0));
        }
        try (TableHandle table = Tables.handle(path);
                RowBatches grouped = table.latest().scan()) {
            ArrowAssert.assertSameRows(ArrowAssert.rows(grouped), before);
            table.ungroup();
        }
        ArrowAssert.assertSameRows(stock.exactRows(), before);
        assertThat(stock.indexNames()).isEqualTo(indices);
    }
}
