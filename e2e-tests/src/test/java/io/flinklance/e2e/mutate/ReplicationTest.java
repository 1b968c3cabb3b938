package io.flinklance.e2e.mutate;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.common.internal.types.FlinkTypes;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The full changelog of one table, upserted into another. */
@FullSuite
class ReplicationTest {
    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(4);

    static List<Corpus.Case> historiesWithAFixedSchema() {
        return Corpus.cases("history-").stream()
                .filter(history -> history.versions().stream()
                                .map(version -> columns(schema(history, version)))
                                .distinct()
                                .count()
                        == 1)
                .toList();
    }

    @ParameterizedTest
    @MethodSource("historiesWithAFixedSchema")
    void theCopyEndsEqualToTheOriginal(Corpus.Case history, @TempDir Path directory) throws Exception {
        String columns = columns(schema(history, history.latestVersion()));
        String key = ", PRIMARY KEY (id) NOT ENFORCED";
        TableEnvironment sql = TableEnvironment.create(Configuration.fromMap(Map.of(
                "parallelism.default",
                "2",
                "execution.checkpointing.interval",
                "20 ms",
                "restart-strategy.type",
                "none")));
        StatementSet copies = sql.createStatementSet();
        // The source retracts by key if it knows one, and by whole rows if not.
        Map<String, String> sourceKeys = Map.of("keyed", key, "unkeyed", "");
        sourceKeys.forEach((name, sourceKey) -> {
            sql.executeSql("""
                    CREATE TABLE %s_original (%s) WITH ('connector' = 'lance', 'path' = '%s', 'scan.changelog' = 'full',
                      'scan.startup.mode' = 'earliest', 'scan.end.version' = '%d', 'scan.poll-interval' = '10 ms')""".formatted(name, columns + sourceKey, history.table(), history.latestVersion()));
            sql.executeSql("CREATE TABLE %s (%s) WITH ('connector' = 'lance', 'path' = '%s', 'storage.fsync' = 'false')"
                    .formatted(name, columns + key, directory.resolve(name)));
            copies.addInsertSql("INSERT INTO %s SELECT * FROM %s_original".formatted(name, name));
        });

        copies.execute().await();

        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot original = history.expected(history.latestVersion(), allocator)) {
            for (String name : sourceKeys.keySet()) {
                try (VectorSchemaRoot copy =
                        StockLance.at(directory.resolve(name)).read(allocator)) {
                    assertThat(ArrowAssert.rows(copy))
                            .as(name)
                            .containsExactlyInAnyOrderElementsOf(ArrowAssert.rows(original));
                }
            }
        }
    }

    private static LanceSchema schema(Corpus.Case history, long version) {
        try (TableHandle table = Tables.handle(history.table())) {
            return table.context().manifest(version).schema();
        }
    }

    private static String columns(LanceSchema schema) {
        return FlinkTypes.toFlink(schema).getFields().stream()
                .map(field -> "`" + field.getName() + "` "
                        + field.getType().copy(true).asSerializableString())
                .collect(Collectors.joining(", "));
    }
}
