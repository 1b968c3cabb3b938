package io.flinklance.sql.internal.sink;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** SQL that writes the table {@code t.lance} of a temporary directory, which real Lance then reads. */
abstract class SqlWriteTestBase {
    static final String KEY = ", PRIMARY KEY (id) NOT ENFORCED";
    static final String FILL = ", 'sink.mode' = 'fill-columns'";

    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(4);

    @TempDir
    Path directory;

    TableHandle table;

    @BeforeEach
    void open() {
        table = Tables.handle(path());
    }

    @AfterEach
    void close() {
        table.close();
    }

    Path path() {
        return directory.resolve("t.lance");
    }

    StockLance stock() {
        return StockLance.at(path());
    }

    /** Makes a grouped table flat, for Lance to read. */
    List<List<Object>> rows(String... columns) {
        table.ungroup();
        return stock().rows(columns);
    }

    static Configuration config(String runtimeMode) {
        return Configuration.fromMap(Map.of(
                "execution.runtime-mode", runtimeMode, "parallelism.default", "1", "restart-strategy.type", "none"));
    }

    static TableEnvironment session(String runtimeMode) {
        return TableEnvironment.create(config(runtimeMode));
    }

    TableEnvironment declare(TableEnvironment sql, String name, String columns, String options) {
        sql.executeSql("CREATE TEMPORARY TABLE %s (%s) WITH ('connector' = 'lance', 'path' = '%s'%s)"
                .formatted(name, columns, path(), ", 'storage.fsync' = 'false'" + options));
        return sql;
    }
}
