package io.flinklance.e2e.sink;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class SinkChaosOnAzureTest extends SinkChaosTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }

    /** Azurite goes through all its blobs for every listing, so a long run is slow. */
    @Override
    int faults() {
        return 12;
    }
}
