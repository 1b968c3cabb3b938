package io.flinklance.sink;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class SinkJobOnAzureTest extends SinkJobTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
