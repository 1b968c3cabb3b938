package io.flinklance.sink;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class MutationJobOnAzureTest extends MutationJobTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
