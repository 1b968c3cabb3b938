package io.flinklance.sql.internal.sink;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.sql.internal.procedure.Reports;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparseFillSqlTest extends SqlWriteTestBase {
    private static final String COLUMNS = "id int64, c1 int64";

    @Test
    void aStreamOfCellsIsVisibleLongBeforeItsDelay(@TempDir Path elsewhere) throws Exception {
        Tables.create(table, "auto", COLUMNS, Tables.longs(0, 20_000, 2));
        Configuration config = config("streaming");
        config.setString("execution.checkpointing.interval", "100 ms");
        TableEnvironment sql = TableEnvironment.create(config);
        declare(sql, "cells", "id BIGINT, c1 BIGINT" + KEY, FILL + ", 'sink.fill.max-delay' = '1 h'");
        try (TableHandle edits = Tables.handle(elsewhere)) {
            Tables.append(edits, COLUMNS, List.of(row(0L, 0L)));
            sql.executeSql("CREATE TEMPORARY TABLE edits (id BIGINT, c1 BIGINT) WITH ('connector' = 'lance', 'path' = '"
                    + elsewhere + "', 'scan.poll-interval' = '50 ms')");
            JobClient job = sql.executeSql("INSERT INTO cells SELECT * FROM edits")
                    .getJobClient()
                    .orElseThrow();
            try {
                for (int id = 1000; id <= 6000; id += 1000) {
                    int cell = id;
                    Tables.append(edits, COLUMNS, List.of(row((long) cell, -1L)));
                    CommonTestUtils.waitUntilCondition(() -> {
                        assertThat(job.getJobStatus().get().isTerminalState()).isFalse();
                        return Tables.rows(table.latest(), "c1").get(cell).equals(row(-1L));
                    });
                }
            } finally {
                job.cancel().get();
            }
        }

        CompactionOptions options = CompactionOptions.defaults();
        CompactionResult result = table.maintenance().compact(options, Progress.NONE);
        assertThat(Reports.compaction(result, options, ""))
                .isEqualTo(
                        "Version " + result.version() + " folds the overlays of 1 fragment into whole column files.");
        assertThat(rows("c1")).hasSize(20_000).filteredOn(row(-1L)::equals).hasSize(6);
    }
}
