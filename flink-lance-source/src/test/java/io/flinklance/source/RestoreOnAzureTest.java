package io.flinklance.source;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class RestoreOnAzureTest extends RestoreTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
