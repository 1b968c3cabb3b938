package io.flinklance.sql.internal.catalog;

import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.CapturedLog;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FrozenSample;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.ObjectServer;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Storage;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.event.Level;

class LanceCatalogTest {
    private static final ZoneId ZONE = ZoneId.of("Asia/Kolkata");

    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(2);

    @TempDir
    Path folder;

    private Path warehouse;
    private TableEnvironment flink;

    @BeforeEach
    void openCatalog() {
        warehouse = folder.resolve("warehouse");
        open("'warehouse' = '" + warehouse + "'");
    }

    private void open(String options) {
        flink = TableEnvironment.create(EnvironmentSettings.inBatchMode());
        flink.getConfig().set("table.exec.resource.default-parallelism", "1").setLocalTimeZone(ZONE);
        sql("CREATE CATALOG c WITH ('type' = 'lance', " + options + ")");
        sql("USE CATALOG c");
    }

    private List<String> sql(String statement) {
        return CollectionUtil.iteratorToList(flink.executeSql(statement).collect()).stream()
                .map(Row::toString)
                .map(text -> text.substring("+I[".length(), text.length() - 1))
                .toList();
    }

    private void assertRefused(String statement, String cause) {
        assertThatThrownBy(() -> sql(statement)).as(statement).hasStackTraceContaining(cause);
    }

    @Test
    void showsAFolderOfLanceTablesWithNoDdl() {
        StockLance.at(warehouse.resolve("docs.lance"))
                .create("id int32, v fixed_size_list:float:2", List.of(row(1, List.of(1f, 2f))));
        assertThat(sql("SHOW TABLES")).containsExactly("docs");
        sql("CREATE TABLE copied AS SELECT id + 1 AS id, v FROM docs");
        assertThat(StockLance.at(warehouse.resolve("copied.lance")).rows()).containsExactly(row(2, List.of(1f, 2f)));
    }

    @Test
    void filesShowHowManyRowsAnOverlayCovers() {
        try (TableHandle table = Tables.handle(warehouse.resolve("t.lance"))) {
            Tables.create(table, "auto", "id int64, c1 int64", Tables.longs(0, 10, 2));
            RowEdits.overlay(table, 0, "c1", 1, Map.of(3, 42L, 7, 43L));
        }
        assertThat(sql("SELECT column_names, overlay_rows FROM `t$files`"))
                .containsExactlyInAnyOrder("[id, c1], null", "[c1], 2");
    }

    @Test
    void upgradesATableAndSaysWhenARestoreUndoesThat() throws Exception {
        Files.move(
                FrozenSample.POSITIONS_1.unpackInto(folder.resolve("frozen")),
                Files.createDirectories(warehouse).resolve("t.lance"));
        assertThat(sql("CALL sys.upgrade('t')").get(0)).startsWith("Version 10 has revision 2 of the grouped layout.");
        assertThat(sql("CALL sys.upgrade(table_name => 't')").get(0)).contains("Version 10 already has");
        assertThat(sql("SELECT c1 FROM t WHERE id = 1500")).containsExactly("-1500");
        assertThat(sql("CALL sys.restore('t', 7)").get(0)).contains("grouped layout, 1: run upgrade");
        assertThat(sql("CALL sys.restore('t', 10)")).containsExactly("Version 12 has the content of version 10.");

        sql("CREATE TABLE flat_one (id INT)");
        assertRefused("CALL sys.upgrade('flat_one')", "Use group");
    }

    @Test
    void logsAnAlteredTable() {
        sql("CREATE TABLE t (id INT)");
        try (CapturedLog log = CapturedLog.start()) {
            sql("ALTER TABLE t ADD note STRING");
            assertThat(log.messages(Level.INFO, LanceCatalog.class))
                    .containsExactly("Altered table default.t of catalog c: it is now at version 2.");
        }
    }

    @Test
    void keepsTheWholeDefinitionAcrossSessions() {
        String columns = """
                (id BIGINT COMMENT 'it''s the key', twice AS id * 2, name VARCHAR(9), ts TIMESTAMP(3), v ARRAY<FLOAT>,
                 read_in BIGINT METADATA FROM '_version' VIRTUAL,
                 WATERMARK FOR ts AS ts - INTERVAL '5' SECOND, PRIMARY KEY (id) NOT ENFORCED) COMMENT 'events'
                """;
        sql(
                "CREATE TABLE t " + columns
                        + " WITH ('scan.poll-interval' = '3 s', 'column-groups' = 'auto', 'v.arrow.fixed-size-list.size' = '2')");
        sql("CREATE TABLE similar_one LIKE t");
        openCatalog();
        sql("CREATE TEMPORARY TABLE declared " + columns);

        assertThat(sql("DESCRIBE t")).isEqualTo(sql("DESCRIBE declared")).isEqualTo(sql("DESCRIBE similar_one"));
        assertThat(sql("SHOW CREATE TABLE t").get(0)).contains("COMMENT 'events'", "'scan.poll-interval' = '3 s'");
        try (TableHandle table = Tables.handle(warehouse.resolve("t.lance"))) {
            assertThat(table.latest().isGrouped()).isTrue();
            assertThat(table.context().latest().schema().requireField("v").isFixedSizeList())
                    .isTrue();
            assertThat(table.context().latest().schema().primaryKey()).hasSize(1);
        }
        assertRefused("CREATE TABLE t (a INT)", "already exists");
    }

    @Test
    void readsADefinitionOfTheFirstFormat() {
        try (TableHandle table = Tables.handle(warehouse.resolve("t.lance"))) {
            Tables.append(table, "id int64 not null, name string", List.of(row(1L, "a")));
            Tables.commit(table, draft -> draft.setConfig("flink.catalog.definition", """
                    {"format":1,"comment":"old","options":{"sink.mode":"append"},"order":["ts","id"],"columns":[
                    {"name":"ts","type":"TIMESTAMP_LTZ(3)","metadata":{"key":"_commit_time","virtual":true}},
                    {"name":"name","comment":"who","type":"VARCHAR(9)","storedType":"string"},
                    {"name":"twice","expression":"`id` * 2"}],
                    "primaryKey":{"name":"k","columns":["id"]},"watermark":{"column":"ts","expression":"`ts`"}}"""));
            assertThat(sql("SHOW CREATE TABLE t").get(0).replaceAll("\\s+", " "))
                    .containsSubsequence(
                            "FROM '_commit_time' VIRTUAL",
                            "`id` BIGINT NOT NULL",
                            "VARCHAR(9) COMMENT 'who'",
                            "AS `id` * 2",
                            "WATERMARK FOR `ts`",
                            "`k` PRIMARY KEY",
                            "'old'",
                            "'append'");
            Tables.commit(table, draft -> draft.setConfig("flink.catalog.definition", "{\"format\":2}"));
            assertRefused("DESCRIBE t", "Upgrade flink-lance");
        }
    }

    @Test
    void altersColumnsAndOptionsBesideStockLance() {
        StockLance stock = StockLance.at(warehouse.resolve("t.lance"))
                .create("id int32, a string, b string", List.of(row(1, "a", "b")));
        sql("ALTER TABLE t SET ('v.arrow.fixed-size-list.size' = '2')");
        sql("ALTER TABLE t ADD (v ARRAY<FLOAT> FIRST, twice AS id * 2)");
        sql("ALTER TABLE t RENAME a TO name");
        sql("ALTER TABLE t DROP b");
        assertThat(stock.version()).isEqualTo(5);
        assertThat(stock.schema().toString())
                .contains("name: Utf8", "v: FixedSizeList(2)")
                .doesNotContain("b:");
        stock.addColumn("later", "id + 10");
        assertThat(sql("SELECT * FROM t")).containsExactly("null, 1, a, 2, 11");

        assertRefused("ALTER TABLE t MODIFY name BYTES", "cannot be changed in place");
        assertRefused("ALTER TABLE t SET ('sink.mod' = 'append')", "Did you mean 'sink.mode'");
        assertRefused("ALTER TABLE t SET ('storage.secret_access_key' = 'x')", "to the catalog instead");
        assertRefused("ALTER TABLE t SET ('path' = '" + warehouse + "/u.lance')", "path cannot be changed");
        assertRefused("ALTER TABLE t ADD n INT NOT NULL", "null");
        assertThat(stock.version()).isEqualTo(6);
    }

    @Test
    void aVectorKeepsItsSizeThroughLikeAndARename() {
        sql("CREATE TABLE t (id INT, v ARRAY<FLOAT>) WITH ('v.arrow.fixed-size-list.size' = '2')");
        sql("ALTER TABLE t RENAME v TO e");
        sql("ALTER TABLE t ADD v ARRAY<FLOAT>");
        sql("CREATE TABLE u LIKE t");
        sql("INSERT INTO u VALUES (1, ARRAY[1, 2], ARRAY[3])");

        assertThat(StockLance.at(warehouse.resolve("u.lance")).schema().toString())
                .contains("e: FixedSizeList(2)", "v: List");
    }

    @Test
    void aMisspeltSizeDoesNotLeaveAPlainList() {
        sql("CREATE TABLE t (id INT)");
        sql("ALTER TABLE t SET ('embeding.arrow.fixed-size-list.size' = '2')");

        assertRefused(
                "ALTER TABLE t ADD embedding ARRAY<FLOAT>", "'embeding.arrow.fixed-size-list.size' names no column");
    }

    @Test
    void thePathOfAnotherTableIsNotTakenForThisOnes() {
        sql("CREATE TABLE events (id INT, body STRING)");

        for (String other : List.of("events.lance", "missing.lance")) {
            assertRefused(
                    "CREATE TABLE part (id INT) WITH ('path' = '" + warehouse.resolve(other) + "')",
                    "use CREATE TEMPORARY TABLE");
        }
        assertThat(sql("SHOW TABLES")).containsExactly("events");
    }

    @Test
    void aMapExpandsIntoTheColumnsThatAnEarlierJobMade() {
        sql("CREATE TABLE t (id INT, vals MAP<STRING, INT>) WITH ('sink.expand-column' = 'vals')");
        sql("INSERT INTO t (id, vals) VALUES (1, MAP['clicks', 3])");

        sql("INSERT INTO t (id, vals) VALUES (2, MAP['clicks', 4, 'views', 5])");

        assertThat(StockLance.at(warehouse.resolve("t.lance")).rows("id", "clicks", "views"))
                .containsExactly(row(1, 3, null), row(2, 4, 5));
    }

    @Test
    void followsAKeyThatAnotherWriterRenames() {
        sql("CREATE TABLE t (id INT, a INT, PRIMARY KEY (id) NOT ENFORCED)");

        StockLance.at(warehouse.resolve("t.lance")).renameColumn("id", "code");

        assertThat(sql("SHOW CREATE TABLE t").get(0)).contains("PRIMARY KEY (`code`)");
    }

    @Test
    void whatIsLeftOfAKeyIsNoKey() {
        sql("CREATE TABLE t (id INT, part INT, a INT, PRIMARY KEY (id, part) NOT ENFORCED)");
        sql("CREATE TABLE u LIKE t");

        sql("ALTER TABLE t DROP PRIMARY KEY");
        sql("ALTER TABLE t DROP part");
        StockLance.at(warehouse.resolve("u.lance")).dropColumn("part");

        try (TableContext table = TableContext.open(warehouse.resolve("t.lance").toString(), Map.of())) {
            assertThat(table.latest().schema().primaryKey()).isEmpty();
        }
        assertRefused("DESCRIBE u", "part");
    }

    @Test
    void aRestoreMendsADefinitionWhoseColumnAnotherWriterDropped() {
        sql("CREATE TABLE t (id INT, a INT, twice AS a * 2)");
        StockLance.at(warehouse.resolve("t.lance")).dropColumn("a");
        assertRefused("DESCRIBE t", "twice");

        sql("CALL sys.restore('t', 1)");

        assertThat(sql("DESCRIBE t")).hasSize(3);
    }

    @Test
    void aCompiledPlanHoldsNoSecretOfTheCatalog() {
        flink = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
        sql("CREATE CATALOG c WITH ('type' = 'lance', 'warehouse' = '" + warehouse
                + "', 'storage.secret_access_key' = 'hunter2')");
        sql("USE CATALOG c");
        sql("CREATE TABLE t (version BIGINT)");

        String plan = flink.compilePlanSql("INSERT INTO t SELECT version FROM `t$tags`")
                .asJsonString();

        assertThat(plan).contains("t.lance").doesNotContain("hunter2");
        // Only the catalog's factory, which adds the storage options, can make a metadata table.
        assertThat(flink.loadPlan(PlanReference.fromJsonString(plan)).explain(ExplainDetail.JSON_EXECUTION_PLAN))
                .contains("t$tags");
    }

    @Test
    void noNameLeadsOutsideTheWarehouse() throws IOException {
        StockLance outside = StockLance.at(folder.resolve("outside.lance")).create("id int32", List.of(row(1)));
        for (String name : List.of("../outside", "..\\outside", folder + "/outside", "%2e%2e%2foutside", "..")) {
            assertRefused("CREATE TABLE `" + name + "` (a INT)", "cannot name a table");
            assertRefused("CREATE DATABASE `" + name + "`", "cannot name a database");
            assertRefused("SELECT * FROM `" + name + "`", "not found");
            assertRefused("CALL sys.compact('" + name + "')", "There is no table");
            sql("DROP TABLE IF EXISTS `" + name + "`");
        }
        assertRefused("SELECT * FROM `..`.outside", "not found");
        assertRefused("CREATE TABLE t (a INT) WITH ('path' = '" + folder + "/t.lance')", "chooses its tables' paths");
        Files.createSymbolicLink(
                Files.createDirectories(warehouse).resolve("linked.lance"), folder.resolve("outside.lance"));
        sql("DROP TABLE linked");
        assertThat(warehouse).isEmptyDirectory();
        assertThat(outside.count()).isEqualTo(1);
    }

    @Test
    void dropsOnlyDatabasesThatHoldNothingButTables() throws IOException {
        sql("CREATE DATABASE sales");
        sql("CREATE TABLE sales.t (a INT)");
        sql("CREATE TABLE t (a INT)");
        assertThat(sql("SHOW DATABASES")).containsExactly("default", "sales");
        assertRefused("CALL sys.expire('t')", "Name the database too");
        assertThat(sql("CALL sys.verify('sales.t')").get(0)).startsWith("Sound");
        assertRefused("DROP DATABASE sales", "not empty");
        Path notes = Files.writeString(warehouse.resolve("sales/notes.txt"), "mine");
        assertRefused("DROP DATABASE sales CASCADE", "notes.txt is not a table");
        Files.delete(notes);
        sql("DROP DATABASE sales CASCADE");
        assertThat(warehouse.resolve("sales")).doesNotExist();
    }

    @Test
    void loadsOnlyTheManifestsThatAQueryOfTheHistoryAsksFor() {
        FailingStore store = FailingStore.over(warehouse);
        open("'warehouse' = '" + store.uri() + "'");
        try (TableHandle table = Tables.handle(warehouse.resolve("t.lance"))) {
            for (int version = 1; version <= 64; version++) {
                Tables.append(table, "id int64", List.of(row((long) version)));
                Instant time = Instant.parse("2026-01-01T00:00:00Z").plusSeconds(version);
                Tables.editHeader(
                        table,
                        version,
                        header -> header.getTimeBuilder()
                                .setSeconds(time.getEpochSecond())
                                .setNanos(500));
            }
        }
        // The planner reads the newest manifest too, and a search by time six for each bound.
        Map<String, Integer> mostManifests = Map.of(
                "WHERE version BETWEEN 10 AND 11",
                3,
                "WHERE 9 < version LIMIT 2",
                3,
                "WHERE commit_time > TO_TIMESTAMP_LTZ(1767225609000, 3) LIMIT 2",
                10,
                "WHERE commit_time BETWEEN TIMESTAMP '2026-01-01 05:30:10' AND TIMESTAMP '2026-01-01 05:30:11'",
                16);
        mostManifests.forEach((clause, most) -> {
            store.reset();
            assertThat(sql("SELECT version, operation, row_count FROM `t$snapshots` " + clause))
                    .as(clause)
                    .containsExactly("10, Append, 10", "11, Append, 11");
            assertThat(store.keys(Kind.GET, "t.lance/_versions/").stream()
                            .filter(key -> key.endsWith(".manifest"))
                            .distinct())
                    .as(clause)
                    .hasSizeBetween(2, most);
        });
        assertThat(sql("SELECT COUNT(*) FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '2026-01-01 05:30:05.5'"))
                .containsExactly("5");
        // Two versions in one query need hints: Flink's optimizer takes two AS OF scans with equal columns for one.
        assertThat(sql("""
                SELECT COUNT(*) FROM t /*+ OPTIONS('scan.timestamp' = '2026-01-01 05:30:03') */
                UNION ALL SELECT COUNT(*) FROM t /*+ OPTIONS('scan.version' = '5') */""")).containsExactlyInAnyOrder("3", "5");
        assertRefused("INSERT INTO `t$tags` VALUES ('a', 1)", "read-only");
    }

    @ParameterizedTest
    @EnumSource(names = {"S3", "AZURE"})
    void worksOnACloudStoreAndNeverShowsItsSecret(Storage storage) {
        ObjectServer server = storage.server();
        String uri = server.newUri();
        open("'warehouse' = '" + uri + "', " + server.sqlOptions());
        sql("CREATE DATABASE d");
        sql("CREATE TABLE d.t AS SELECT 1 AS n");
        assertThat(StockLance.at(uri + "/d/t.lance", server.options()).rows()).containsExactly(row(1));
        assertThat(sql("SELECT row_count FROM d.`t$fragments`")).containsExactly("1");
        assertThat(sql("SHOW CREATE TABLE d.t").get(0) + sql("EXPLAIN SELECT * FROM d.t"))
                .doesNotContain(server.secret());
        sql("DROP DATABASE d CASCADE");
        assertThat(sql("SHOW DATABASES")).containsExactly("default");
    }
}
