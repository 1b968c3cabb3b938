package io.flinklance.sink;

import static io.flinklance.sink.Records.rowData;
import static io.flinklance.sink.Records.type;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.common.internal.UnrecoverableException;
import io.flinklance.sink.internal.runtime.SinkTopology;
import java.util.List;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The table is restored to a version with other names, while the sink holds a row that is not yet committed. */
class RestoredNamesTest extends TableTestBase {
    @BeforeEach
    void createTable() {
        table.stock().create("id int64, a string, b string", List.of(row(1L, "", ""), row(2L, "", "")));
    }

    private void writeAround(String mode, String columns, Runnable before, long restored) throws Exception {
        var builder = LanceSink.forRowData(table.store().uri(), type(columns))
                .option("sink.compaction", "false")
                .option("sink.mode", mode);
        try (var sink = SinkHarness.start(mode.equals("append") ? builder : builder.primaryKey("id"), 1)) {
            sink.checkpoint();
            before.run();
            sink.write(0, rowData(1L, "first", "second"));
            table.stock().restore(restored);
            sink.checkpoint();
            sink.write(0, rowData(2L, "first", "second")).checkpoint();
        }
    }

    private void writeAround(String mode, Runnable before, long restored) throws Exception {
        writeAround(mode, "id BIGINT, a STRING, b STRING", before, restored);
    }

    private void assertWrittenTo(String first, String second) {
        assertThat(table.manifest().schema().names()).containsExactlyInAnyOrder("id", first, second);
        assertThat(table.stock().query(first + " = 'first' AND " + second + " = 'second'", "id"))
                .containsExactlyInAnyOrder(row(1L), row(2L));
    }

    @ParameterizedTest
    @ValueSource(strings = {"append", "upsert", "fill-columns"})
    void aRenameIsUndone(String mode) throws Exception {
        writeAround(mode, () -> table.stock().renameColumn("a", "z"), 1);

        assertWrittenTo("a", "b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"append", "upsert", "fill-columns"})
    void aSwapIsUndone(String mode) throws Exception {
        writeAround(
                mode,
                () -> table.stock()
                        .renameColumn("a", "t")
                        .renameColumn("b", "a")
                        .renameColumn("t", "b"),
                1);

        assertWrittenTo("a", "b");
    }

    @Test
    void namesThatCannotBeReadFailTheJobWithoutARestart() {
        var sink = (SinkTopology<?>) table.sink().build();
        var metrics = UnregisteredMetricsGroup.createSinkWriterMetricGroup();

        assertThatThrownBy(() -> sink.writer(metrics, List.of(new byte[] {-1}), 1))
                .isInstanceOf(UnrecoverableException.class)
                .hasMessageContaining("stored columns are damaged");
    }

    @Test
    void theSecondOfTwoRenamesIsUndone() throws Exception {
        writeAround("upsert", () -> table.stock().renameColumn("a", "y").renameColumn("y", "z"), 2);

        assertWrittenTo("y", "b");
    }

    @Test
    void aReusedIdIsNotTakenForItsEarlierColumn() throws Exception {
        table.stock().overwrite("id int64, x string, y string", List.of(row(0L, "", "")));

        writeAround("append", "id BIGINT, x STRING, y STRING", () -> {}, 1);

        assertThat(table.stock().query("x = 'first' AND y = 'second' AND a IS NULL AND b IS NULL", "id"))
                .containsExactlyInAnyOrder(row(1L), row(2L));
    }
}
