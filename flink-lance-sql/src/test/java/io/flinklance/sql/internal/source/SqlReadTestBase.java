package io.flinklance.sql.internal.source;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** SQL over a table in a temporary directory, declared as {@code t}. */
abstract class SqlReadTestBase {
    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(4);

    @TempDir
    Path directory;

    FailingStore store;
    TableHandle table;

    @BeforeEach
    void open() {
        store = FailingStore.over(directory);
        table = Tables.handle(directory);
    }

    @AfterEach
    void close() {
        table.close();
    }

    TableEnvironment batch(String columns, String... options) {
        return declare(EnvironmentSettings.inBatchMode(), columns, options);
    }

    TableEnvironment stream(String columns, String... options) {
        return declare(EnvironmentSettings.inStreamingMode(), columns, options);
    }

    /** @param options such as {@code scan.version=3} */
    private TableEnvironment declare(EnvironmentSettings mode, String columns, String... options) {
        TableEnvironment sql = TableEnvironment.create(mode);
        sql.getConfig().set("parallelism.default", "2").set("table.local-time-zone", "Asia/Tokyo");
        String with = Arrays.stream(options)
                .map(option -> ", '" + option.replaceFirst("=", "' = '") + "'")
                .collect(Collectors.joining());
        sql.executeSql("CREATE TABLE t (" + columns + ") WITH ('connector' = 'lance', 'path' = '" + store.uri()
                + "', 'scan.poll-interval' = '20 ms'" + with + ")");
        return sql;
    }

    /** Such as {@code +I[1, a]}. */
    static List<String> rows(TableEnvironment sql, String query) {
        List<String> rows = new ArrayList<>();
        sql.executeSql(query).collect().forEachRemaining(row -> rows.add(row.toString()));
        return rows;
    }

    static List<String> take(Iterator<Row> rows, int count) {
        return Stream.generate(() -> rows.next().toString()).limit(count).toList();
    }
}
