package io.flinklance.e2e;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class AzureSqlTest extends CloudSqlSuite {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
