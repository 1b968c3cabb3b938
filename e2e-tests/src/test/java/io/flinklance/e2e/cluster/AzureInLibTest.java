package io.flinklance.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.e2e.Installed;
import io.flinklance.testing.Azurite;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.StockLance;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@FullSuite
class AzureInLibTest {
    @Test
    void bothJarsInLibCopyATableThatLanceWrote(@TempDir Path folder) throws Exception {
        Azurite azurite = Azurite.get();
        String warehouse = azurite.newUri();
        StockLance.at(warehouse + "/origin.lance", azurite.options())
                .create("id int64", List.of(List.of(1L), List.of(2L)));
        try (FlinkCluster flink = new FlinkCluster(folder, List.of(Installed.bundle(), Installed.azureBundle()))) {
            flink.startTaskManager();
            flink.awaitTaskManagers(1);

            flink.sql("""
                    SET 'table.dml-sync' = 'true';
                    SET 'execution.runtime-mode' = 'batch';
                    CREATE CATALOG lance WITH ('type' = 'lance', 'warehouse' = '%s', %s);
                    USE CATALOG lance;
                    CREATE TABLE replica (id BIGINT);
                    INSERT INTO replica SELECT id * 10 FROM origin;
                    """.formatted(warehouse, azurite.sqlOptions()));
        }

        assertThat(StockLance.at(warehouse + "/replica.lance", azurite.options())
                        .rows())
                .containsExactlyInAnyOrder(List.of(10L), List.of(20L));
    }
}
