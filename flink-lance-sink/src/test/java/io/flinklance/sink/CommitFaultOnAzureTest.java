package io.flinklance.sink;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class CommitFaultOnAzureTest extends CommitFaultTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
