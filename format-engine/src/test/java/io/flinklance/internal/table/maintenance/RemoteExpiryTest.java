package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.maintenance.TestTable.FLAT;
import static io.flinklance.internal.table.maintenance.TestTable.GROUPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.maintenance.ExpiryResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** What expiry costs on a store that overlaps requests, and the orders that it keeps there. */
class RemoteExpiryTest {
    private static final Retention ONE = Retention.of(1, null);

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({FLAT + ",true", GROUPED + ",false"})
    void versionsAreReadAheadAndRemovedTogether(String layout, boolean sweep) {
        assertCost(layout, sweep, 128, 45);
    }

    @FullSuite
    @ParameterizedTest
    @CsvSource({FLAT + ",true", FLAT + ",false", GROUPED + ",true", GROUPED + ",false"})
    void twoThousandVersionsTake120RoundTrips(String layout, boolean sweep) {
        assertCost(layout, sweep, 2000, 120);
    }

    private void assertCost(String layout, boolean sweep, int versions, int roundTrips) {
        try (TestTable table = TestTable.create(directory, layout, 1);
                CloudLikeStore store = new CloudLikeStore(directory);
                TableHandle remote = store.open()) {
            Fragment copy =
                    Fragment.unassigned(10, PagedExpiryTest.filesOf(table, 0).get(0));
            for (long version = 1; version <= versions; ) {
                version = Tables.commit(table.writer, draft -> change(draft, copy))
                        .version();
            }
            List<List<Object>> rows = table.rows();

            ExpiryResult result = new Expiry(remote.context(), ONE, Progress.NONE).run(List.of(), sweep, false);

            assertThat(result.versions()).hasSizeGreaterThanOrEqualTo(versions);
            assertThat(store.roundTrips()).isLessThanOrEqualTo(roundTrips);
            assertThat(store.requests()).isLessThan(versions * 3L / 2 + 80);
            assertThat(table.files("_transactions")).hasSize(1);
            assertThat(table.rows()).isEqualTo(rows);
            table.assertSound();
        }
    }

    /** Appends, deletes and fills in turn, on a table that stays at about 50 fragments. */
    private static void change(Draft draft, Fragment copy) {
        long last = draft.base().maxFragmentId();
        switch ((int) (draft.version() % 4)) {
            case 0 -> draft.delete(last, RoaringBitmap.bitmapOf(1));
            case 1 -> TestTable.fill(draft, last, "c1", draft.version());
            default -> draft.addFragment(copy);
        }
        if (draft.base().fragments().size() > 50) {
            draft.removeFragment(draft.base().fragments().first().id());
        }
    }

    @Test
    void keptVersionsHoldsAndDirectoriesAreReadSideBySide() {
        try (TestTable table = TestTable.create(directory, FLAT, 1);
                CloudLikeStore store = new CloudLikeStore(directory);
                TableHandle remote = store.open()) {
            for (int i = 0; i < 64; i++) {
                long version = Tables.commit(table.writer, draft -> draft.setConfig("at", "v" + draft.version()))
                        .version();
                table.maintenance().createTag("t" + i, version);
                table.maintenance().resetConsumer("c" + i, version + 1);
                table.store.put("_indices/i" + i + "/part", new byte[1]);
                table.store.put(
                        "tree/b" + i + "/_versions/1.manifest", table.store.get(ManifestNaming.V2.key(version)));
            }

            ExpiryResult result = remote.maintenance().expire(ONE.withOrphanAge(Duration.ZERO), false, Progress.NONE);

            assertThat(result.versions()).containsExactly(1L);
            assertThat(table.files("_indices")).isEmpty();
            assertThat(store.requests()).isBetween(1000L, 1700L);
            assertThat(store.roundTrips()).isLessThan(90);
        }
    }

    @FullSuite
    @Test
    void aPassOverManyPagesAndGroupsLoadsThemAhead() {
        String groups = IntStream.range(1, 40).mapToObj(c -> "g" + c + ":c" + c).collect(Collectors.joining(";"));
        try (TestTable table = new TestTable(FailingStore.over(directory), new LayoutLimits(2, 1024, 1024, 64));
                CloudLikeStore store = new CloudLikeStore(directory);
                TableHandle remote = store.open()) {
            Tables.create(table.writer, groups, Tables.longColumns(40), Tables.longs(0, 10, 40));
            Fragment copy =
                    Fragment.unassigned(10, PagedExpiryTest.filesOf(table, 0).get(0));
            for (int round = 0; round < 2; round++) {
                Tables.commit(table.writer, draft -> IntStream.range(0, 1000).forEach(i -> draft.addFragment(copy)));
            }
            int pages = table.files("_pages").size();

            assertThat(remote.maintenance().expire(ONE, false, Progress.NONE).versionsKept())
                    .isOne();

            assertThat(store.requests(Kind.GET, "_pages/")).isBetween(100L, (long) pages);
            // Most of the others are for blocks of group manifests.
            assertThat(store.requests()).isBetween(500L, 1000L);
            assertThat(store.roundTrips()).isLessThan(60);
        }
    }

    @Test
    void noRequestOverlapsWithAnEarlierStep() {
        try (TestTable table = new TestTable(FailingStore.remote(directory)).create(GROUPED, false, 6)) {
            table.compact();
            List<String> events = Collections.synchronizedList(new ArrayList<>());
            for (When when : When.values()) {
                table.store.failAlways(when, request -> !events.add(when + " " + request.kind() + " " + request.key()));
            }

            table.expire(1);

            assertInOrder(events, "PUT _expiry/", "LIST _pins", "LIST _refs/tags", "DELETE _versions/");
            assertInOrder(events, "LIST _pins", "LIST _consumers", "DELETE _versions/");
            assertInOrder(events, "LIST _pins", "LIST _views", "DELETE _versions/", "LIST _versions", "DELETE data/");
            assertInOrder(events, "DELETE _versions/", "DELETE _transactions/", "DELETE _expiry/");
            assertInOrder(events, "DELETE data/", "DELETE _expiry/");
        }
    }

    /** A fill stages its values and its consumer then moves on, so expiry could miss both if it read them together. */
    @Test
    void stagedValuesAreLookedForAfterTheConsumers() {
        try (TestTable table = TestTable.create(directory, FLAT, 1);
                CloudLikeStore store = new CloudLikeStore(directory);
                TableHandle remote = store.open()) {
            table.maintenance().resetConsumer("fill", 1);
            remote.latest();
            store.reset();

            assertThat(new Pins(remote.context()).holds(Duration.ofDays(1))).hasSize(1);

            assertThat(store.roundTrips())
                    .as("the pins, the consumers, their files, and the newest version")
                    .isEqualTo(4);
        }
    }

    /** Checks that each step's last request began after the step before had ended. A removal's first one counts. */
    private static void assertInOrder(List<String> events, String... steps) {
        for (int i = 1; i < steps.length; i++) {
            List<Integer> ends = positions(events, "AFTER " + steps[i - 1]);
            List<Integer> starts = positions(events, "BEFORE " + steps[i]);
            assertThat(starts.get(steps[i].startsWith("DELETE") ? 0 : starts.size() - 1))
                    .as("%s after %s", steps[i], steps[i - 1])
                    .isGreaterThan(ends.get(ends.size() - 1));
        }
    }

    private static List<Integer> positions(List<String> events, String prefix) {
        return IntStream.range(0, events.size())
                .filter(i -> events.get(i).startsWith(prefix))
                .boxed()
                .toList();
    }

    @Test
    void aVersionThatAnOldCommitAimsAtGoesAfterItsParent() throws IOException {
        try (TestTable table = TestTable.create(directory, FLAT, 7);
                CloudLikeStore store = new CloudLikeStore(directory);
                TableHandle remote = store.open()) {
            for (String key : List.of("_transactions/3-stalled.txn", "_transactions/4-stalled.txn")) {
                table.store.put(key, new byte[1]);
                Files.setLastModifiedTime(
                        directory.resolve(key), FileTime.from(Instant.now().minusSeconds(3600)));
            }

            remote.maintenance().expire(ONE, false, Progress.NONE);

            assertThat(store.removed())
                    .startsWith(Stream.of(6, 3, 2, 1, 4, 5)
                            .map(ManifestNaming.V2::key)
                            .toArray(String[]::new));
        }
    }

    @Test
    void aReaderThatProbesDoesNotStopAtTheGapOfAKilledExpiry() {
        try (TestTable table = TestTable.create(directory, FLAT, 2);
                CloudLikeStore store = new CloudLikeStore(directory);
                TableHandle reader = store.open();
                TableHandle expiring = store.open()) {
            store.makeReadersProbe();
            assertThat(reader.latest().version()).isEqualTo(2);
            IntStream.range(0, 3).forEach(i -> table.append(10));
            // A writer need not leave a hint.
            table.store.delete("_versions/latest_version_hint.json");
            store.failAfterRemovals(2);

            assertThatThrownBy(() -> expiring.maintenance().expire(ONE, false, Progress.NONE))
                    .hasMessageContaining("Injected");

            assertThat(table.versions()).containsExactly(1L, 2L, 5L);
            assertThat(reader.latest().version()).isEqualTo(5);
            table.assertSound();
        }
    }

    @Test
    void aDropRemovesInBatchesAndTheNewestVersionLast() {
        try (TestTable table = TestTable.create(directory, GROUPED, 8);
                CloudLikeStore store = new CloudLikeStore(directory);
                OpenTable open = OpenTable.isolated(new SubStore(store, ""))) {
            IntStream.range(0, 64).forEach(i -> table.store.put("_indices/i" + i + "/part", new byte[1]));
            store.failAfterRemovals(6);
            assertThatThrownBy(open::deleteVersions).hasMessageContaining("Injected");
            assertThat(table.versions()).containsExactly(1L, 8L);

            store.failAfterRemovals(Integer.MAX_VALUE);
            store.reset();
            open.deleteVersions();
            ObjectStores.deleteTree(store, "");

            assertThat(directory).doesNotExist();
            assertThat(store.roundTrips()).isLessThanOrEqualTo(14);
            assertThat(store.requests()).isLessThan(4 * 75);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTableWithNoHintIsDroppedFromAFullStore(boolean remote) {
        FailingStore store = remote ? FailingStore.remote(directory) : FailingStore.over(directory);
        try (TestTable table = new TestTable(store).create(FLAT, false, 3);
                OpenTable open = OpenTable.isolated(new SubStore(store, ""))) {
            store.delete("_versions/latest_version_hint.json");
            store.shuffleListings(1);
            store.failAlways(When.BEFORE, request -> request.is(Kind.PUT, ""));

            open.deleteVersions();

            assertThat(table.files("_versions")).isEmpty();
        }
    }
}
