package io.flinklance.internal.table.mutate.upsert;

import io.flinklance.testing.FullSuite;

/** Runs the same cases on a store whose requests overlap. */
@FullSuite
class OverlappedUpserterTest extends UpserterTest {
    @Override
    protected boolean isRemote() {
        return true;
    }
}
