package io.flinklance.cli.internal;

import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.cli.internal.output.FailureText;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.ArrowFiles;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlCommandTest {
    @TempDir
    Path folder;

    private Path script(String text) throws IOException {
        return Files.writeString(folder.resolve("my script.sql"), text.replace("$DIR", folder.toString()));
    }

    @Test
    void runsAScriptAsWindowsSavesIt() throws IOException {
        Path script = script("\uFEFF" + """
                -- it's a comment; with a semicolon
                CREATE TABLE a (id INT, note STRING, seen TIMESTAMP(3), pair ROW<x INT, y ARRAY<FLOAT>>)
                  WITH ('connector' = 'lance', 'path' = '$DIR/a table', 'sink.mode' = 'APPEND');
                CREATE TABLE b (id INT) WITH ('connector' = 'lance', 'path' = '$DIR/b');
                BEGIN STATEMENT SET;
                INSERT INTO a VALUES (1, 'x;é', TIMESTAMP '2024-02-29 10:00:00', ROW(2, ARRAY[0.5]));
                INSERT INTO b VALUES (7), (7);
                END;
                SELECT id, COUNT(*) AS n FROM b /*+ OPTIONS('scan.version' = '1') */ GROUP BY id;
                SET 'execution.runtime-mode' = 'batch';
                SELECT * FROM a ORDER BY id""".replace("\n", "\r\n"));

        assertThat(Cli.lines("sql", "-f", script, "--format", "jsonl", "-D", "parallelism.default=1"))
                .containsExactly(
                        "{\"_op\":\"+I\",\"id\":7,\"n\":1}",
                        "{\"_op\":\"-U\",\"id\":7,\"n\":1}",
                        "{\"_op\":\"+U\",\"id\":7,\"n\":2}",
                        "{\"id\":1,\"note\":\"x;é\",\"seen\":\"2024-02-29T10:00:00\",\"pair\":{\"x\":2,\"y\":[0.5]}}");
        assertThat(StockLance.at(folder.resolve("b")).rows()).containsExactly(row(7), row(7));
    }

    @ParameterizedTest
    @ValueSource(strings = {"t", "by_path"})
    void aTableIsNotReplacedByAQueryThatReadsIt(String name) throws IOException {
        Path script = script("""
                SET 'execution.runtime-mode' = 'batch';
                CREATE CATALOG c WITH ('type' = 'lance', 'warehouse' = '$DIR');
                USE CATALOG c;
                CREATE TABLE tt AS SELECT 3 AS id;
                CREATE TABLE t (other INT);
                CREATE OR REPLACE TABLE t AS SELECT id FROM tt;
                CREATE TEMPORARY TABLE by_path (id INT) WITH ('connector' = 'lance', 'path' = 'file:$DIR/t.lance/');
                CREATE OR REPLACE TABLE t AS SELECT id FROM %s WHERE id <> 1;""".formatted(name));

        assertThat(Cli.failure("sql", "-f", script)).contains("8", "Use INSERT OVERWRITE");
        assertThat(StockLance.at(folder.resolve("t.lance")).rows()).containsExactly(row(3));
    }

    @Test
    void writesAQueryAsAnArrowFile() throws IOException {
        Path file = folder.resolve("result.arrow");
        Cli.lines("sql", "-f", script("SHOW CATALOGS; SELECT 1 AS n, 'a' AS s"), "--format", "arrow", "-o", file);
        Cli.lines("import", file, folder.resolve("t"));
        assertThat(StockLance.at(folder.resolve("t")).rows()).containsExactly(row(1, "a"));
    }

    @Test
    void anArrowResultMayHaveNamesThatATableMayNot() throws IOException {
        Path file = folder.resolve("result.arrow");
        Cli.lines("sql", "-f", script("SELECT 1 AS _rowid, 2 AS `a.b`"), "--format", "arrow", "-o", file);
        assertThat(ArrowFiles.schema(file).getFields())
                .extracting(Field::getName)
                .containsExactly("_rowid", "a.b");
    }

    @Test
    void showsADefinitionWhole() throws IOException {
        Path script = script("CREATE TABLE t (a STRING, b STRING, c STRING) WITH ('connector' = 'lance',"
                + " 'path' = '$DIR/t'); SHOW CREATE TABLE t");
        assertThat(Cli.lines("sql", "-f", script)).anyMatch(line -> line.contains("'path' = '" + folder));
    }

    @Test
    void refusesToReadATableThatDeclaresNoColumns() throws IOException {
        Path script = script("CREATE TABLE t WITH ('connector' = 'lance', 'path' = '$DIR/t'); SELECT * FROM t");
        assertThat(Cli.failure("sql", "-f", script)).contains("declares no columns", "catalog");
    }

    @Test
    void aScriptThatAClosedPipeCutsShortFails() throws IOException {
        Cli cut = Cli.runWithoutReader("sql", "-f", script("SHOW CATALOGS;\nSHOW TABLES"));
        assertThat(cut.exit()).isEqualTo(1);
        assertThat(cut.err()).contains("line 1", "not run");
        assertThat(Cli.runWithoutReader("sql", "-f", script("SHOW CATALOGS")).exit())
                .isZero();
    }

    @Test
    void namesTheLineAndTheCauseOfAFailure() throws IOException {
        assertThat(Cli.failure("sql", "-f", script("SET 'a' = 'b';\n\nSELECT\n 1 +;")))
                .contains("line 3", "line 4");
        assertThat(Cli.failure("sql", "-f", script("\nSELECT * FROM nowhere")))
                .contains("line 2", "'nowhere' not found");
        assertThat(Cli.failure("sql", "-f", folder.resolve("absent.sql"))).contains("absent.sql", "no such file");
        assertThat(Cli.failure("sql", "-f", script("""
                SET 'execution.checkpointing.interval' = '1 s';
                CREATE TABLE t (n INT) WITH ('connector' = 'lance', 'path' = '$DIR/t');
                INSERT INTO t SELECT CAST(s AS INT) FROM (VALUES ('1'), ('two')) AS v(s)"""))).contains("line 3", "two");
    }

    @Test
    void leavesFlinksPlumbingOutOfACause() {
        assertThat(FailureText.describe(new IllegalStateException(
                        "The call method caused an error: No table.", new IllegalArgumentException("No table."))))
                .isEqualTo("No table.");
        assertThat(FailureText.describe(new IllegalStateException(
                        "An OperatorEvent from an OperatorCoordinator to a task was lost.",
                        new IllegalStateException("Task is not running, but in state FAILED"))))
                .contains("--verbose")
                .doesNotContain("OperatorEvent");
    }

    @Test
    void tellsAnUnreadableTableFromAMissingOne() throws IOException {
        Path path = folder.resolve("t");
        String read = "CREATE TABLE t (id %s) WITH ('connector' = 'lance', 'path' = '$DIR/t'%s); SELECT * FROM t";
        assertThat(List.of(Cli.failure("scan", path), Cli.failure("sql", "-f", script(read.formatted("BIGINT", "")))))
                .allSatisfy(
                        error -> assertThat(error).contains(path.toString()).containsIgnoringCase("no Lance table"));

        try (TableHandle table = Tables.handle(path)) {
            Tables.append(table, "id int64", List.of(row(1L)));
            assertThat(Cli.failure("sql", "-f", script(read.formatted("DATE", ""))))
                    .contains(path.toString(), "'id'", "DATE", "int64");
            assertThat(Cli.failure("sql", "-f", script(read.formatted("BIGINT", ", 'scan.startup.mod' = 'latest'"))))
                    .contains("'scan.startup.mod'", "Did you mean 'scan.startup.mode'");
            assertThat(Cli.failure("sql", "-f", script(read.formatted("BIGINT", ", 'scan.changelog' = 'all'"))))
                    .contains("scan.changelog", "full");

            Tables.editHeader(
                    table, 1, header -> header.setReaderFlags(1L << 40).setWriterFlags(1L << 40));
            assertRefusedEverywhere(path, "flag");
            Files.writeString(
                    path.resolve(table.context().log().expected(1).key()),
                    "not a manifest, though long enough for one");
            assertRefusedEverywhere(path, ".manifest");
            assertThat(table.snapshots().list()).hasSize(1);
        }
    }

    private void assertRefusedEverywhere(Path path, String cause) throws IOException {
        String ddl = "CREATE TABLE t (id BIGINT) WITH ('connector' = 'lance', 'path' = '$DIR/t');";
        assertThat(List.of(
                        Cli.failure("scan", path),
                        Cli.failure("info", path),
                        Cli.failure("sql", "-f", script(ddl + "SELECT * FROM t")),
                        Cli.failure("sql", "-f", script(ddl + "INSERT INTO t VALUES (2)"))))
                .allSatisfy(error -> assertThat(error)
                        .contains(path.toString(), cause)
                        .doesNotContainIgnoringCase("no Lance table"));
    }
}
