package io.flinklance.internal.table.mutate.fill;

import io.flinklance.testing.FullSuite;

/** Publishes the staged files of the releases from a store whose requests overlap. */
@FullSuite
class OverlappedFrozenFormatsTest extends FrozenFormatsTest {
    @Override
    protected boolean isRemote() {
        return true;
    }
}
