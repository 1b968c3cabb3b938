package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.table.LanceTable;
import io.flinklance.table.Snapshot;
import io.flinklance.table.Snapshots;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotsTest {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    @TempDir
    static Path thousandVersions;

    @TempDir
    Path directory;

    @BeforeAll
    static void writeHistory() {
        history(thousandVersions, 1000);
    }

    /** Version v is stamped v minutes after the start. */
    private static void history(Path path, int versions) {
        try (TableHandle table = Tables.handle(path)) {
            Tables.create(table, "flat", "id int64", Tables.longs(0, 1, 1));
            for (int i = 2; i <= versions; i++) {
                String value = "v" + i;
                Tables.commit(table, draft -> draft.setConfig("n", value));
            }
            for (int i = 1; i <= versions; i++) {
                stamp(table, i, i);
            }
        }
    }

    private static void stamp(TableHandle table, long version, long minute) {
        Tables.editHeader(
                table,
                version,
                header -> header.getTimeBuilder()
                        .setSeconds(minute(minute).getEpochSecond())
                        .setNanos(1));
    }

    private static Instant minute(long minute) {
        return START.plusSeconds(60 * minute).plusNanos(1);
    }

    private static List<Long> versions(List<Snapshot> snapshots) {
        return snapshots.stream().map(Snapshot::version).toList();
    }

    private static long manifestsRead(CountingStore store) {
        return store.keys(Kind.GET, "_versions/").stream()
                .filter(key -> key.endsWith(".manifest"))
                .count();
    }

    private void expire(long... versions) throws IOException {
        for (long version : versions) {
            Files.delete(directory.resolve(ManifestNaming.V2.key(version)));
        }
    }

    @Test
    void rangesReadNoManifestUntilAsked() throws IOException {
        FailingStore store = FailingStore.over(thousandVersions);
        try (LanceTable table = TableHandle.open(TableContext.isolated(store))) {
            Snapshots snapshots = table.snapshots();
            assertThat(snapshots.list()).hasSize(1000);
            assertThat(snapshots.latest().version()).isEqualTo(1000);
            assertThat(versions(snapshots.within(5, 8))).containsExactly(5L, 6L, 7L);
            assertThat(versions(snapshots.laterThan(999))).containsExactly(999L, 1000L);
            assertThat(versions(snapshots.laterThan(-5, 2))).containsExactly(1L, 2L);
            assertThat(versions(snapshots.earlierThan(3, 5))).containsExactly(2L, 1L);
            assertThat(snapshots.laterThan(1001)).isEmpty();
            assertThat(snapshots.within(8, 5)).isEmpty();
            assertThat(snapshots.list().get(6).manifestSize())
                    .isEqualTo(Files.size(thousandVersions.resolve(ManifestNaming.V2.key(7))));
            List<Snapshot> page = snapshots.earlierThan(Long.MAX_VALUE, 20);
            assertThat(manifestsRead(store)).isZero();

            store.reset();
            IntStream.range(0, 200).parallel().mapToObj(i -> page.get(i % 20)).forEach(snapshot -> {
                assertThat(snapshot.timestamp()).isEqualTo(minute(snapshot.version()));
                assertThat(snapshot.manifest().config()).containsEntry("n", "v" + snapshot.version());
                assertThat(snapshot.transaction().orElseThrow().operation()).isEqualTo("UpdateConfig");
                assertThat(snapshot.checkout().rowCount()).isEqualTo(1);
            });
            assertThat(store.requests(Kind.GET)).isEqualTo(20);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {2, 333, 500, 777, 999})
    void aLookUpByTimeReadsAtMostTwelveManifests(long version) {
        FailingStore store = FailingStore.over(thousandVersions);
        try (LanceTable table = Tables.handle(store)) {
            assertThat(versions(table.snapshots().laterThanTimestamp(minute(version), 2)))
                    .containsExactly(version, version + 1);
            assertThat(store.requests(Kind.GET)).isLessThanOrEqualTo(12);
            store.reset();
            assertThat(versions(table.snapshots().earlierThanTimestamp(minute(version), 1)))
                    .containsExactly(version - 1);
            assertThat(store.requests(Kind.GET)).isLessThanOrEqualTo(12);
            assertThat(versions(table.snapshots()
                            .withinTimestamp(minute(version - 1).plusNanos(1), minute(version + 1))))
                    .containsExactly(version);
            assertThat(table.snapshots().laterThanTimestamp(minute(1001), 1)).isEmpty();
            assertThat(table.snapshots().earlierThanTimestamp(minute(1), 1)).isEmpty();
        }
    }

    @Test
    void aSearchThatSeesDisorderScans() {
        history(directory, 9);
        try (TableHandle table = Tables.handle(directory)) {
            stamp(table, 8, 0);
        }
        try (LanceTable table = Tables.handle(directory)) {
            assertThat(versions(table.snapshots().laterThanTimestamp(minute(6), 9)))
                    .containsExactly(6L, 7L, 9L);
        }
    }

    @Test
    void aCommitIsNeverStampedBeforeItsParent() {
        history(directory, 2);
        try (TableHandle table = Tables.handle(directory)) {
            stamp(table, 2, 100_000_000);
        }
        try (TableHandle table = Tables.handle(directory)) {
            Tables.append(table, "id int64", Tables.longs(1, 2, 1));
            assertThat(table.latest().timestamp()).isEqualTo(minute(100_000_000));
        }
    }

    @Test
    void anIdlePollCostsTwoRequestsAndNoListing() {
        history(directory, 10);
        for (Path path : List.of(directory, thousandVersions)) {
            FailingStore store = FailingStore.over(path);
            try (LanceTable table = Tables.handle(store)) {
                long last = table.snapshots().latest().version();
                store.reset();
                assertThat(versions(table.snapshots().laterThan(last, 10))).containsExactly(last);
                assertThat(store.requests()).isEqualTo(2);
                assertThat(store.requests(Kind.LIST)).isZero();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "garbled", "{\"version\":3}", "{\"version\":99}"})
    void aPollSeesPastAGapWhateverTheHintSays(String hint) throws IOException {
        history(directory, 3);
        try (LanceTable reader = Tables.handle(directory);
                TableHandle writer = Tables.handle(directory)) {
            assertThat(versions(reader.snapshots().laterThan(3, 10))).containsExactly(3L);
            for (int i = 0; i < 4; i++) {
                Tables.append(writer, "id int64", Tables.longs(i, i + 1, 1));
            }
            expire(4, 5);
            Path hintFile = directory.resolve("_versions/latest_version_hint.json");
            Files.writeString(hintFile, hint);
            if (hint.isEmpty()) {
                Files.delete(hintFile);
            }
            assertThat(versions(reader.snapshots().laterThan(3, 10))).containsExactly(3L, 6L, 7L);
            assertThat(versions(reader.snapshots().earlierThan(7, 3))).containsExactly(6L, 3L, 2L);
            expire(1, 2, 3);
            assertThat(versions(reader.snapshots().laterThan(3, 10))).containsExactly(6L, 7L);
            assertThatThrownBy(() -> reader.checkout(3))
                    .isInstanceOf(VersionNotFoundException.class)
                    .hasMessageContainingAll("has expired", "6 to 7");
        }
    }

    @Test
    void aCommitNeverLandsInAGap() throws IOException {
        history(directory, 1);
        try (TableHandle slow = Tables.handle(directory);
                TableHandle fast = Tables.handle(directory)) {
            Tables.append(slow, "id int64", Tables.longs(1, 2, 1));
            for (int i = 2; i < 6; i++) {
                Tables.append(fast, "id int64", Tables.longs(i, i + 1, 1));
            }
            expire(4, 5);
            Files.delete(directory.resolve("_versions/latest_version_hint.json"));
            assertThat(Tables.append(slow, "id int64", Tables.longs(6, 7, 1)).version())
                    .isEqualTo(7);
            assertThat(Tables.rows(fast.latest())).isEqualTo(Tables.longs(0, 7, 1));
        }
    }

    @Test
    void aTableWithTheFirstNamingSchemeKeepsIt() throws IOException {
        history(directory, 11);
        for (long version = 1; version <= 11; version++) {
            Files.move(
                    directory.resolve(ManifestNaming.V2.key(version)),
                    directory.resolve(ManifestNaming.V1.key(version)));
        }
        Files.writeString(directory.resolve("_versions/d9223372036854775809.manifest"), "detached");
        Files.writeString(directory.resolve("_versions/12.manifest#1"), "unfinished");
        FailingStore store = FailingStore.over(directory);
        store.shuffleListings(7);
        try (TableHandle table = Tables.handle(store)) {
            Tables.append(table, "id int64", Tables.longs(1, 2, 1));
            assertThat(versions(table.snapshots().laterThan(9))).containsExactly(9L, 10L, 11L, 12L);
        }
        assertThat(directory.resolve("_versions/12.manifest")).exists();

        Files.copy(directory.resolve("_versions/12.manifest"), directory.resolve(ManifestNaming.V2.key(12)));
        assertThatThrownBy(() -> LanceTable.open(directory.toString()))
                .hasMessageContaining("both manifest naming schemes");
    }
}
