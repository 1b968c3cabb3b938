package io.flinklance.internal.table.maintenance;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;
import org.junit.jupiter.api.Test;

@FullSuite
class ExpiryChaosOnAzureTest {
    @Test
    void onAGroupedTable() {
        new ExpiryChaosTest().runOnServer(Storage.AZURE, TestTable.GROUPED);
    }
}
