package io.flinklance.cli.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Indices;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Commands and scripts on tables that stock Lance also uses. */
class StockTableCommandsTest {
    private static final String LEFT_ALONE = "Left alone 2 fragments under index 'id_idx'";

    @TempDir
    Path folder;

    @Test
    void theCommandSaysWhatAnIndexKeptAndHowToGoAhead() {
        indexedTable();

        assertThat(String.join("\n", Cli.lines("compact", path()))).contains(LEFT_ALONE, "--allow-index-loss");
        assertThat(Cli.lines("compact", path(), "--allow-index-loss"))
                .singleElement()
                .asString()
                .contains("replaces 2 fragments with 1");
    }

    @Test
    void soDoesTheProcedure() throws IOException {
        indexedTable();

        Cli result = sql("CALL sys.compact('t', 100); CALL sys.compact(table_name => 't', allow_index_loss => true)");

        assertThat(result.out() + result.err())
                .containsSubsequence(LEFT_ALONE, "allow_index_loss => true", "replaces 2 fragments with 1");
    }

    @Test
    void aJobWritesMoreCategoriesThanOneDictionaryHolds() throws IOException {
        StockLance.at(path()).create("id int64", List.of(List.of(0L)));
        LanceSchema category = Schemas.parse("c dict:string:int8:false");
        try (TableHandle table = Tables.handle(path())) {
            table.addColumns(category.toArrow());
        }

        Cli result = sql("""
                CREATE TEMPORARY TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '300',
                  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '300');
                INSERT INTO t SELECT n, 'k' || CAST(n AS STRING) FROM numbers""");

        assertThat(result.exit()).as(result.err()).isZero();
        assertThat(StockLance.at(path()).rows("c").subList(1, 301))
                .isEqualTo(IntStream.rangeClosed(1, 300)
                        .mapToObj(n -> List.of("k" + n))
                        .toList());
    }

    @FullSuite
    @ParameterizedTest
    @ValueSource(strings = {"SELECT * FROM t", "SELECT COUNT(*) FROM t", "INSERT INTO t VALUES (1)"})
    void sqlRefusesATableWithAWriteAheadLog(String statement) throws IOException {
        try (TableHandle table = Tables.handle(path())) {
            Tables.append(table, "id int64", Tables.longs(0, 2, 1));
            Indices.addSystemIndex(table.context(), "__lance_mem_wal");
        }

        Cli result = sql(statement);

        assertThat(result.exit()).isOne();
        assertThat(result.err()).contains("write-ahead log");
    }

    private void indexedTable() {
        StockLance.at(path())
                .withMaxRowsPerFile(2)
                .create("id int64", Tables.longs(0, 4, 1))
                .createIndex("id");
    }

    private Path path() {
        return folder.resolve("t.lance");
    }

    private Cli sql(String statements) throws IOException {
        String script = """
                SET 'execution.runtime-mode' = 'batch';
                CREATE CATALOG c WITH ('type' = 'lance', 'warehouse' = '%s');
                USE CATALOG c;
                """.formatted(folder);
        Path file = Files.writeString(folder.resolve("script.sql"), script + statements);
        return Cli.run("sql", "-f", file, "--format", "jsonl", "-D", "parallelism.default=1");
    }
}
