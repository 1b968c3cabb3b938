package io.flinklance.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklance.e2e.mutate.Waiting;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.Progress;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.ObjectServer;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Storage;
import io.flinklance.testing.Tables;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** SQL jobs on a cloud store, with the credentials in the tables' options. */
abstract class CloudSqlSuite {
    private static final String MISTYPED = "MistypedSecret00";
    private static final String COPY = "INSERT INTO replica SELECT id FROM origin";

    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(2);

    private final ObjectServer server = storage().server();
    private final String root = server.newUri();

    abstract Storage storage();

    @Test
    void aJobMaintainsItsTableAndLeavesItsSecretNowhere(@TempDir Path state) throws Exception {
        try (TableHandle origin = open("origin");
                TableHandle copy = open("copy")) {
            Tables.append(origin, "id int64", Tables.longs(0, 1, 1));
            TableEnvironment sql = withTables(server.sqlOptions());
            assertThat(sql.explainSql(COPY, ExplainDetail.JSON_EXECUTION_PLAN))
                    .contains("origin")
                    .doesNotContain(server.secret());

            JobClient job = sql.executeSql(COPY).getJobClient().orElseThrow();
            for (int id = 1; id < 20; id++) {
                long copied = id;
                Waiting.until(
                        () -> copy.context()
                                .history()
                                .newest()
                                .filter(last -> last.rowCount() == copied)
                                .isPresent(),
                        job);
                Tables.append(origin, "id int64", Tables.longs(id, id + 1, 1));
            }
            StockLance view = StockLance.at(root + "/view", server.options());
            Waiting.until(
                    () -> origin.maintenance().consumers().get(0).nextVersion() == 21
                            && copy.context().latest().fragments().size() < 16
                            && copy.snapshots().list().size() < 10
                            && view.count() == 20,
                    job);
            job.stopWithSavepoint(false, state.toUri().toString(), SavepointFormatType.CANONICAL)
                    .get();

            assertThat(view.rows())
                    .containsExactlyInAnyOrderElementsOf(
                            LongStream.range(0, 20).mapToObj(List::<Object>of).toList());
            assertThat(copy.maintenance().verify(true, Progress.NONE).problems())
                    .isEmpty();
            assertHoldsNoSecret(state.toString());
            assertHoldsNoSecret(root);
        }
    }

    @Test
    void aRefusedKeyIsExplainedButNotShown() {
        TableEnvironment sql = withTables(server.sqlOptions().replace(server.secret(), MISTYPED));

        Throwable failure = catchThrowable(() -> sql.executeSql(COPY).await());

        assertThat(ExceptionUtils.stringifyException(failure))
                .contains("Check the credentials")
                .doesNotContain(MISTYPED);
    }

    private TableEnvironment withTables(String storage) {
        TableEnvironment sql = TableEnvironment.create(Configuration.fromMap(Map.of(
                "execution.checkpointing.interval",
                "200 ms",
                "parallelism.default",
                "1",
                "restart-strategy.type",
                "none")));
        sql.executeSql("""
                CREATE TABLE origin (id BIGINT) WITH ('connector' = 'lance', 'path' = '%s/origin', %s,
                  'scan.consumer-id' = 'copier', 'scan.poll-interval' = '100 ms')""".formatted(root, storage));
        sql.executeSql("""
                CREATE TABLE replica (id BIGINT) WITH ('connector' = 'lance', 'path' = '%1$s/copy', %2$s,
                  'column-groups' = 'auto', 'sink.retention.versions' = '3',
                  'sink.publish.path' = '%1$s/view', 'sink.publish.interval' = '1 s')""".formatted(root, storage));
        return sql;
    }

    private TableHandle open(String name) {
        return new TableHandle(TableContext.open(root + "/" + name, server.options()));
    }

    private void assertHoldsNoSecret(String uri) {
        try (ObjectStore store = ObjectStores.open(uri, server.options())) {
            assertThat(ObjectStores.listTree(store, ""))
                    .isNotEmpty()
                    .noneMatch(file ->
                            new String(store.get(file.key()), StandardCharsets.ISO_8859_1).contains(server.secret()));
        }
    }
}
