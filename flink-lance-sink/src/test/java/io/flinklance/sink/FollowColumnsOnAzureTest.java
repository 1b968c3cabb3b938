package io.flinklance.sink;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class FollowColumnsOnAzureTest extends FollowColumnsTest {
    @Override
    Storage storage() {
        return Storage.AZURE;
    }
}
