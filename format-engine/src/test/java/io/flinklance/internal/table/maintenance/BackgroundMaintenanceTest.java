package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.maintenance.TestTable.FLAT;
import static io.flinklance.internal.table.maintenance.TestTable.GROUPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.maintenance.BackgroundMaintenance.Settings;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackgroundMaintenanceTest {
    private static final Settings COMPACTION = new Settings(true, null, null, Duration.ZERO);

    private final BufferAllocator allocator = Allocators.create();

    @TempDir
    Path directory;

    @AfterEach
    void freeMemory() {
        allocator.close();
    }

    @Test
    void manySmallCommitsLeaveFewFragmentsAndRewriteEachRowOnlyAFewTimes() {
        Settings settings = new Settings(true, Retention.of(16, null), null, Duration.ZERO);
        try (TestTable table = TestTable.create(directory, GROUPED, 1);
                BackgroundMaintenance background = table.inBackground(settings, allocator)) {
            Set<Fragment> written = new HashSet<>();
            for (int commit = 1; commit < 400; commit++) {
                table.append(10);
                round(background);
                table.latest().fragments().forEach(written::add);
                assertThat(table.latest().fragments()).hasSizeLessThan(32);
                assertThat(table.versions()).hasSizeLessThan(24);
            }

            assertThat(table.rows()).isEqualTo(Tables.longs(0, 4000, 3));
            assertThat(written.stream().mapToLong(Fragment::physicalRows).sum()).isLessThan(4 * 4000);
            assertThat(table.files("data")).hasSizeLessThan(80);
            assertThat(background.failures()).isZero();
        }
    }

    @Test
    void aStuckCompactionHoldsUpNeitherCommitsNorClosing() {
        try (TestTable table = TestTable.create(directory, FLAT, 16);
                FailingStore.Hold stuck = table.store.hold(When.BEFORE, request -> request.is(Kind.GET, "data/"));
                BackgroundMaintenance background = table.inBackground(COMPACTION, allocator)) {
            background.tick(Long.MAX_VALUE);
            stuck.awaitArrival();

            assertThat(table.append(1)).isEqualTo(17);
            background.tick(Long.MAX_VALUE);
        }
        assertThat(allocator.getAllocatedMemory()).isZero();
    }

    @Test
    void aFailureIsCountedAndTheWorkIsDoneLater() {
        try (TestTable table = TestTable.create(directory, FLAT, 16);
                BackgroundMaintenance background = table.inBackground(COMPACTION, allocator)) {
            table.store.failCall(1, When.BEFORE, request -> request.is(Kind.PUT, "data/"));
            round(background);
            assertThat(background.failures()).isEqualTo(1);

            round(background);
            assertThat(background.compactions()).isEqualTo(1);
            assertThat(table.latest().fragments()).hasSize(1);
        }
    }

    @Test
    void itTakesNoRowOutOfAnIndex() {
        try (TestTable table = TestTable.create(directory, FLAT, 2);
                BackgroundMaintenance background = table.inBackground(COMPACTION, allocator)) {
            StockLance.at(directory).createIndex("id");
            for (int i = 0; i < 16; i++) {
                table.append(10);
            }
            round(background);

            assertThat(table.latest().fragments()).extracting(Fragment::id).containsExactly(0L, 1L, 18L);
        }
    }

    @Test
    void expiryKeepsWhatUncommittedWorkRefersTo() {
        try (TestTable table = TestTable.create(directory, FLAT, 5);
                BackgroundMaintenance background = table.inBackground(
                        new Settings(false, Retention.of(1, null), null, Duration.ZERO), allocator)) {
            background.tick(3);
            background.awaitIdle();
            assertThat(table.versions()).containsExactly(3L, 4L, 5L);

            background.finish();
            assertThat(background.expiredVersions()).isEqualTo(4);
        }
    }

    @Test
    void aVersionsAgeCountsFromWhenItWasReplaced() {
        Settings settings = new Settings(false, Retention.of(null, Duration.ofDays(1)), null, Duration.ZERO);
        try (TestTable table = TestTable.create(directory, FLAT, 4)) {
            for (long version = 1; version <= 2; version++) {
                Tables.editHeader(
                        table.writer, version, header -> header.getTimeBuilder().setSeconds(1_700_000_000));
            }
            try (BackgroundMaintenance background = table.inBackground(settings, allocator)) {
                round(background);
            }
            assertThat(table.versions()).containsExactly(2L, 3L, 4L);
        }
    }

    @Test
    void theViewIsRefreshedAtItsIntervalAndAtTheEnd() {
        Path view = directory.resolve("view");
        try (TestTable table = new TestTable(TestTable.storeAt(directory));
                BackgroundMaintenance background =
                        table.inBackground(new Settings(true, null, view.toString(), Duration.ofHours(1)), allocator)) {
            round(background);
            table.create(GROUPED, false, 1);
            round(background);
            table.append(10);
            round(background);
            assertThat(StockLance.at(view).count()).isEqualTo(10);

            background.finish();
            assertThat(StockLance.at(view).count()).isEqualTo(20);
            assertThat(background.failures()).isZero();
        }
    }

    @Test
    void aViewThatCanNeverBeWrittenFailsTheJob() {
        try (TestTable table = TestTable.create(directory, GROUPED, 1);
                BackgroundMaintenance background =
                        table.inBackground(new Settings(false, null, directory.toString(), Duration.ZERO), allocator)) {
            round(background);

            assertThatThrownBy(() -> round(background)).hasMessageContaining("not a view of");
        }
    }

    private static void round(BackgroundMaintenance background) {
        background.tick(Long.MAX_VALUE);
        background.awaitIdle();
    }
}
