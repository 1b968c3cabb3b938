package io.flinklance.source;

import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Storage;

@FullSuite
class ChaosJobOnS3Test extends ChaosJobTest {
    @Override
    Storage storage() {
        return Storage.S3;
    }
}
