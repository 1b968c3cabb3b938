package io.flinklance.sql.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.testing.FailingStore;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the catalog costs on a store that overlaps requests. */
class RemoteCatalogTest {
    private static final int TABLES = 128;

    @TempDir
    Path folder;

    private FailingStore store;
    private TableEnvironment flink;

    @BeforeEach
    void openCatalog() {
        store = FailingStore.remote(folder);
        flink = TableEnvironment.create(EnvironmentSettings.inBatchMode());
        sql("CREATE CATALOG c WITH ('type' = 'lance', 'warehouse' = '" + store.uri() + "')");
        sql("USE CATALOG c");
        sql("CREATE TABLE t (id BIGINT)");
        store.reset();
    }

    @AfterEach
    void closeStore() {
        store.close();
    }

    private List<Row> sql(String statement) {
        return CollectionUtil.iteratorToList(flink.executeSql(statement).collect());
    }

    private void assertCost(int roundTrips, int requests) {
        assertThat(store.roundTrips()).as("round trips").isLessThanOrEqualTo(roundTrips);
        assertThat(store.requests()).as("requests").isLessThanOrEqualTo(requests);
        store.reset();
    }

    @Test
    void manyTablesAndDatabasesAreLookedAtSideBySide() {
        String manifest = "/" + ManifestNaming.V2.key(1);
        byte[] bytes = store.get("t.lance" + manifest);
        for (int i = 0; i < TABLES; i++) {
            store.put("many/t" + i + ".lance" + manifest, bytes);
            store.put("d" + i + "/_database", new byte[1]);
        }
        store.put("many/empty.lance/data/left.lance", new byte[1]);
        store.reset();

        assertThat(sql("SHOW TABLES FROM many")).hasSize(TABLES);
        assertCost(10, TABLES + 10);

        assertThat(sql("SHOW DATABASES")).hasSize(TABLES + 2);
        assertCost(2, 2);

        sql("CALL sys.create_tag('t7', 'first', 1)");
        assertCost(25, 2 * TABLES + 25);

        ObjectStores.deleteTree(store, "many/empty.lance");
        store.reset();
        sql("DROP DATABASE many CASCADE");
        assertCost(55, 12 * TABLES);
        assertThat(folder.resolve("many")).doesNotExist();
    }

    @Test
    void planningAStatementTakesAFewRequests() {
        flink.explainSql("SELECT * FROM t WHERE id > 3");
        assertCost(5, 5);

        flink.explainSql("INSERT INTO t SELECT id + 1 FROM t");
        assertCost(7, 7);
    }
}
