package io.flinklance.internal.table.mutate;

import io.flinklance.testing.FullSuite;

/** Runs the same cases on a store whose requests overlap. */
@FullSuite
class OverlappedNarrowDictionaryTest extends NarrowDictionaryTest {
    @Override
    protected boolean isRemote() {
        return true;
    }
}
