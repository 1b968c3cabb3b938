package io.flinklance.internal.table.maintenance;

import io.flinklance.testing.FullSuite;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;

/** Repeats the tests of expiry, crashes, chaos and races on a store that overlaps its requests. */
class OverlappingStoreTest {
    @BeforeEach
    void overlap() {
        TestTable.OVERLAPPING.set(true);
    }

    @AfterEach
    void stopOverlapping() {
        TestTable.OVERLAPPING.remove();
    }

    @Nested
    class Expiring extends ExpiryTest {}

    @Nested
    @FullSuite
    class InChaos extends ExpiryChaosTest {}

    @Nested
    @FullSuite
    class Compacting extends CompactionTest {}

    @Nested
    @FullSuite
    class Verifying extends VerifierTest {}

    @Nested
    @FullSuite
    class Publishing extends PublishedViewTest {}
}
