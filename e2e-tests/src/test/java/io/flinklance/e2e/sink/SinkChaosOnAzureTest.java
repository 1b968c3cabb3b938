package io.flinklance.e2e.sink;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class SinkChaosOnAzureTest extends SinkChaosTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
