package io.flinklance.sink;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class ReplacedTableOnAzureTest extends ReplacedTableTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
