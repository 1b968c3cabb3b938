package io.flinklance.internal.table.mutate.fill;

import io.flinklance.testing.FullSuite;

/** Runs the same cases on a store whose requests overlap. */
@FullSuite
class OverlappedRowTrackingTest extends RowTrackingTest {
    @Override
    protected boolean isRemote() {
        return true;
    }
}
