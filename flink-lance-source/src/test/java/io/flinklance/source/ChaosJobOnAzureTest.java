package io.flinklance.source;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class ChaosJobOnAzureTest extends ChaosJobTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
