package io.flinklance.internal.table.maintenance;

import static io.flinklance.internal.table.maintenance.TestTable.FLAT;
import static io.flinklance.internal.table.maintenance.TestTable.GROUPED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.StorageException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.internal.table.mutate.fill.Filler;
import io.flinklance.maintenance.ExpiryResult;
import io.flinklance.maintenance.Maintenance;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.Tables;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExpiryTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {FLAT, GROUPED})
    void removesExactlyWhatOnlyOldVersionsUseAndADryRunSaysSo(String layout) {
        try (TestTable table = withHistory(directory, layout)) {
            List<List<Object>> rows = table.rows();
            List<String> before = table.files("");

            ExpiryResult planned = table.maintenance().expire(Retention.of(1, null), true, Progress.NONE);
            assertThat(table.files("")).isEqualTo(before);
            assertThat(table.expire(1)).isEqualTo(planned);

            List<String> removed = new ArrayList<>(before);
            removed.removeAll(table.files(""));
            assertThat(planned.files()).containsExactlyInAnyOrderElementsOf(removed);
            assertThat(planned.bytes()).isPositive();
            assertOnlyTheNewestIsLeft(table);
            assertThat(table.rows()).isEqualTo(rows);
        }
    }

    @Test
    void aFileThatARestoreBroughtBackStays() {
        try (TestTable table = TestTable.create(directory, GROUPED, 2)) {
            Tables.commit(table.writer, Draft::fold);
            table.compact();
            table.append(1);
            table.writer.restore(3);

            assertThat(table.expire(2).versions()).containsExactly(1L, 2L, 3L, 4L);
            table.assertSound();
        }
    }

    @Test
    void aVersionGoesOnlyIfBothLimitsAllowIt() {
        try (TestTable table = TestTable.create(directory, FLAT, 5)) {
            for (long version : List.of(1L, 2L, 4L)) {
                Tables.editHeader(
                        table.writer, version, header -> header.getTimeBuilder().setSeconds(1_000_000));
            }

            assertThat(table.expire(Retention.of(4, Duration.ofDays(1))).versions())
                    .containsExactly(1L);
            assertThat(table.expire(Retention.of(null, null)).versions()).containsExactly(2L);
            assertThat(table.expire(Retention.of(null, Duration.ZERO)).versions())
                    .containsExactly(3L, 4L);
            assertThatThrownBy(() -> Retention.of(0, null)).hasMessageContaining("at least 1");
        }
    }

    @Test
    void tagsAndLiveConsumersHoldVersions() {
        try (TestTable table = TestTable.create(directory, FLAT, 8)) {
            table.maintenance().createTag("v2", 2);
            table.maintenance().resetConsumer("job", 6);

            assertThat(table.expire(1).holds())
                    .containsExactly("consumer 'job' keeps version 5 and later", "tag 'v2' keeps version 2");
            assertThat(table.versions()).containsExactly(2L, 5L, 6L, 7L, 8L);

            table.expire(Retention.of(1, null).withConsumerTimeout(Duration.ZERO));
            assertThat(table.versions()).containsExactly(2L, 8L);
            assertThat(table.maintenance().consumers()).hasSize(1);
            table.assertSound();
        }
    }

    @Test
    void stagedValuesHoldTheirHistoryUntilTheyArePublished() {
        try (MutatedTable table = new MutatedTable(directory)) {
            Filler filler = leaveOneValueStaged(table);
            Maintenance maintenance = table.other.maintenance();
            Retention least = Retention.of(1, null).withOrphanAge(Duration.ZERO);

            assertThat(maintenance.expire(least, false, Progress.NONE).holds())
                    .containsExactly("a fill with staged values keeps version 2 and later");
            table.publishAll(filler);

            assertThat(maintenance.expire(least, false, Progress.NONE).versions())
                    .containsExactly(2L, 3L);
            assertThat(table.values("v")).containsEntry(1000L, -1L);
        }
    }

    @Test
    void aStagedFileThatIsPublishedDuringAnExpiryStays() {
        try (MutatedTable table = new MutatedTable(directory)) {
            Filler filler = leaveOneValueStaged(table);
            Retention orphans = Retention.of(100, null).withOrphanAge(Duration.ZERO);
            table.other.maintenance().expire(orphans, false, Progress.NONE);
            AtomicBoolean published = new AtomicBoolean();

            ExpiryResult result = table.other.maintenance().expire(orphans, false, (step, done, total) -> {
                if (step.equals("reading kept versions") && !published.getAndSet(true)) {
                    table.publishAll(filler);
                }
            });

            assertThat(published).isTrue();
            assertThat(result.files()).isEmpty();
            assertThat(table.values("v")).containsEntry(1000L, -1L).containsEntry(3L, 9L);
        }
    }

    private static Filler leaveOneValueStaged(MutatedTable table) {
        Tables.append(table.other, "id int64", Tables.longs(0, 10_000, 1));
        MutatedTable.Addresses read = table.addresses();
        Filler filler = table.filler(false);
        table.fill(filler, table.byAddress("v int64", read, MutatedTable.ids(0, 1000), id -> id * id));
        table.fill(filler, table.byAddress("v int64", read, List.of(1000L), id -> -1L));
        return filler;
    }

    @Test
    void aDroppedColumnThatTheRootHeldIsFreed() {
        try (TestTable table = TestTable.create(directory, FLAT, 1)) {
            Tables.addMultiple(table.writer, "large", 2);
            table.writer.group("hot:id");
            table.writer.dropColumns(List.of("large"));

            table.expire(1);

            assertThat(table.files("data")).hasSize(1);
            table.assertSound();
        }
    }

    @Test
    void onlyOldOrphansOfKnownKindsGo() throws IOException {
        List<String> orphans = List.of(
                "data/x.lance",
                "data/y/1.blob",
                "data/.tmp-1",
                "_deletions/1-1-1.bin",
                "_transactions/9-x.txn",
                "_column_manifests/group_0007/x.manifest",
                "_indices/u/part",
                "_staging/x",
                "_versions/.tmp-1");
        try (TestTable table = TestTable.create(directory, GROUPED, 2)) {
            orphans.forEach(key -> table.store.put(key, new byte[1]));
            List.of("data/notes.txt", "data/sub/z.lance", "README").forEach(key -> table.store.put(key, new byte[1]));
            age(table, Duration.ofDays(6));
            assertThat(table.expire(2).files()).isEmpty();

            age(table, Duration.ofDays(8));
            assertThat(table.expire(2).files()).containsExactlyInAnyOrderElementsOf(orphans);
            table.assertSound();
        }
    }

    @Test
    void aTagThatCannotBeReadStopsIt() {
        try (TestTable table = TestTable.create(directory, FLAT, 2)) {
            table.store.put("_refs/tags/torn.json", "{\"vers".getBytes(StandardCharsets.UTF_8));

            assertThatThrownBy(() -> table.expire(1))
                    .isInstanceOf(CorruptDataException.class)
                    .hasMessageContaining("torn.json");
            assertThat(table.versions()).hasSize(2);
        }
    }

    @Test
    void killedAtAnyRemovalItLeavesWholeVersionsAndTheNextRunFinishes() {
        for (int removal = 1, faults = 1; faults > 0; removal++) {
            try (TestTable table = withHistory(directory.resolve("t" + removal), GROUPED)) {
                table.store.onCall(
                        removal, When.AFTER, request -> request.kind() == Kind.DELETE, () -> table.store.setDown(true));
                try {
                    table.expire(1);
                } catch (StorageException killed) {
                    assertThat(table.store.faults()).isPositive();
                }
                faults = table.store.faults();
                table.store.heal();

                table.assertSound();
                table.expire(1);
                assertOnlyTheNewestIsLeft(table);
            }
        }
    }

    @Test
    void aSlowCommitCannotLandOnAnExpiredNumber() {
        try (TestTable table = TestTable.create(directory, FLAT, 1)) {
            table.store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT_IF_ABSENT, "_versions/"), () -> {
                table.append(10);
                table.append(10);
                table.expire(1);
            });

            assertThat(table.append(10)).isEqualTo(4);
            assertThat(table.rows()).hasSize(40);
        }
    }

    @Test
    void aTagOrRestoreMadeAfterPlanningIsHonoured() {
        try (TestTable table = TestTable.create(directory, FLAT, 3)) {
            table.compact();
            table.store.onCall(
                    1,
                    When.BEFORE,
                    request -> request.is(Kind.PUT, "_expiry/"),
                    () -> table.maintenance().createTag("late", 1));
            table.store.onCall(
                    2, When.BEFORE, request -> request.is(Kind.PUT, "_expiry/"), () -> table.writer.restore(3));

            assertThat(table.expire(1).versions()).containsExactly(2L, 3L);
            assertThat(table.versions()).containsExactly(1L, 4L, 5L);
            table.assertSound();
        }
    }

    @Test
    void aVersionThatIsBeingRemovedCannotBeHeld() {
        try (TestTable table = TestTable.create(directory, FLAT, 3)) {
            List<Runnable> holders = List.of(
                    () -> table.maintenance().createTag("late", 2),
                    () -> table.maintenance().resetConsumer("late", 3),
                    () -> table.writer.restore(2));
            table.store.onCall(
                    1,
                    When.BEFORE,
                    request -> request.is(Kind.DELETE, ManifestNaming.V2.key(2)),
                    () -> holders.forEach(holder -> assertThatThrownBy(holder::run)
                            .isInstanceOf(VersionNotFoundException.class)
                            .hasMessageContaining("being expired")));

            assertThat(table.expire(1).versions()).containsExactly(1L, 2L);
            assertThat(table.store.requests(Kind.PUT, "_pins/")).isEqualTo(3);
            assertThat(table.maintenance().tags()).isEmpty();
            assertThat(table.maintenance().consumers()).isEmpty();
        }
    }

    /** Ends with one fragment in one file, after deletions, a fill and a compaction. */
    private static TestTable withHistory(Path directory, String layout) {
        TestTable table = TestTable.create(directory, layout, 3);
        table.delete(0, 1);
        table.fill(1, "c1", 50);
        table.compact();
        return table;
    }

    private static void assertOnlyTheNewestIsLeft(TestTable table) {
        assertThat(table.versions()).containsExactly(6L);
        assertThat(table.files("data")).hasSize(1);
        assertThat(table.files("_transactions")).hasSize(1);
        assertThat(table.files("_deletions")).isEmpty();
        assertThat(table.files("_expiry")).isEmpty();
        if (table.latest().groups() != null) {
            assertThat(table.files("_column_manifests"))
                    .containsExactlyInAnyOrderElementsOf(table.latest().groups().refs().stream()
                            .flatMap(group -> table.writer.context().groupManifests().keysOf(group).stream())
                            .toList());
        }
        table.assertSound();
    }

    private void age(TestTable table, Duration age) throws IOException {
        for (String key : table.files("")) {
            Files.setLastModifiedTime(
                    directory.resolve(key), FileTime.from(Instant.now().minus(age)));
        }
    }
}
