package io.flinklance.internal.table;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class TableIdentityOnAzureTest extends TableIdentityTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
