package io.flinklance.sink;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class FillSinkOnAzureTest extends FillSinkTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
