package io.flinklance.internal.table.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CommitConflictException;
import io.flinklance.CommitOutcomeUnknownException;
import io.flinklance.StorageException;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.group.GroupSpec;
import io.flinklance.internal.table.log.ManifestNaming;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** What commits cost on a store whose requests overlap, and that the short cuts taken there are safe. */
class RemoteCommitTest {
    private static final String TWO = Tables.longColumns(2);
    private static final int FRAGMENTS = 500;

    @TempDir
    Path directory;

    private FailingStore store;
    private TableHandle table;
    private TableHandle rival;

    @BeforeEach
    void open() {
        store = FailingStore.over(CountingStore.remote(ObjectStores.open(directory.toString(), Tables.NO_FSYNC)));
        table = Tables.handle(store);
        rival = Tables.handle(directory);
    }

    @AfterEach
    void close() {
        table.close();
        rival.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void anAppendTakesThreeRoundTrips(String layout) {
        Fragment written = create(layout);

        for (int version = 2; version < 20; version++) {
            store.reset();
            assertThat(append(written).version()).isEqualTo(version);
            assertThat(store.roundTrips()).isEqualTo(3);
            assertThat(store.requests())
                    .as("the turn, a file, two listings and two puts")
                    .isEqualTo(6);
        }
    }

    @Test
    void anAppendAfterARivalIsNoRetryAndLeavesNothingBehind() {
        Fragment written = create("flat");
        Tables.append(rival, TWO, Tables.longs(4, 5, 2));

        CommitResult result = append(written);

        assertThat(List.of(result.version(), (long) result.retries())).containsExactly(3L, 0L);
        assertThat(store.listNames("_transactions")).hasSize(3);
    }

    @Test
    void neitherARefusalNorAnEmptyEditCountsOnAVersionThatIsNoLongerTheNewest() {
        Fragment written = create("flat");
        Tables.commit(rival, draft -> draft.setConfig("open", "1"));
        assertThat(new Committer(table.context())
                        .commitAppend(draft -> {
                            if (!draft.config().containsKey("open")) {
                                throw new CommitConflictException("closed");
                            }
                            draft.addFragment(written);
                        })
                        .version())
                .isEqualTo(3);

        Tables.commit(rival, draft -> draft.setConfig("open", null));
        assertThat(new Committer(table.context())
                        .commitAppend(draft -> draft.setConfig("open", "1"))
                        .committed())
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void anAppendThatARivalBuildsOnAtOnceIsDone(String layout) {
        Fragment written = create(layout);
        store.onCall(
                1,
                When.AFTER,
                RemoteCommitTest::isManifestPut,
                () -> Tables.commit(rival, draft -> {
                    draft.setConfig("rival", "1");
                    if (layout.equals("auto")) {
                        draft.fold();
                    }
                }));

        assertThat(append(written).version()).isEqualTo(2);
    }

    /** The parent stays, as under a tag, so only the next version shows that the rows are not in the table. */
    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void anAppendThatLandsInAGapIsNotCalledDone(String layout) {
        Fragment written = create(layout);
        store.onCall(1, When.BEFORE, RemoteCommitTest::isManifestPut, () -> {
            Tables.append(rival, TWO, Tables.longs(4, 8, 2));
            Tables.append(rival, TWO, Tables.longs(8, 9, 2));
            rival.context().store().delete(ManifestNaming.V2.key(2));
        });

        assertThatThrownBy(() -> append(written)).isInstanceOf(CommitOutcomeUnknownException.class);
    }

    @FullSuite
    @Test
    void anAppendWhoseTransactionFileWasHeldUpLooksAtTheLogAgain() {
        Fragment written = create("flat");
        FailingStore.Hold look = store.hold(When.AFTER, request -> request.is(Kind.LIST, "_versions"));
        store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT, "_transactions/"), () -> {
            look.awaitArrival();
            look.release();
            Tables.append(rival, TWO, Tables.longs(4, 8, 2));
            Tables.append(rival, TWO, Tables.longs(8, 9, 2));
            rival.context().store().delete(ManifestNaming.V2.key(2));
            Committer.pause(1100);
        });

        assertThat(append(written).version()).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"_transactions/", "data/"})
    void noManifestIsPutWhenARequestBeforeItFails(String directoryOfKey) {
        Fragment written = create("flat");
        store.failAlways(
                When.BEFORE,
                request -> request.kind() != Kind.DELETE && request.key().startsWith(directoryOfKey));

        assertThatThrownBy(() -> append(written)).isInstanceOf(StorageException.class);
        assertThat(rival.latest().version()).isEqualTo(1);
        assertThat(rival.context().store().listNames("_transactions")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void deletionsOverlapAndALostRaceRedoesOnlyWhatTheWinnerTouched(String layout) {
        Fragment written = create(layout);
        Tables.commit(rival, draft -> IntStream.range(1, FRAGMENTS).forEach(n -> draft.addFragment(written)));
        Tables.commit(rival, draft -> draft.delete(inEachFragment(0)));
        table.latest();
        store.onCall(
                1,
                When.BEFORE,
                RemoteCommitTest::isManifestPut,
                () -> Tables.commit(rival, draft -> draft.delete(7, RoaringBitmap.bitmapOf(2))));
        int before = store.listNames("_deletions").size();
        store.reset();

        CommitResult result = Tables.commit(table, draft -> draft.delete(inEachFragment(1)));

        assertThat(result.retries()).isEqualTo(1);
        assertThat(store.requests(Kind.GET, "_deletions/")).isEqualTo(FRAGMENTS + 1);
        assertThat(store.requests(Kind.PUT, "_deletions/")).isEqualTo(FRAGMENTS + 1);
        assertThat(store.roundTrips()).isLessThanOrEqualTo(2L * FRAGMENTS / Overlap.WIDTH + 22);
        assertThat(store.listNames("_deletions")).as("the rival's, and ours").hasSize(before + 1 + FRAGMENTS);
        assertThat(Tables.rows(rival.latest(), "id").stream()
                        .collect(Collectors.groupingBy(row -> row.get(0), Collectors.counting())))
                .isEqualTo(Map.of(2L, FRAGMENTS - 1L, 3L, (long) FRAGMENTS));
    }

    @Test
    void aCommitThatFailsAfterALossRemovesTheFilesThatItKept() {
        create("flat");
        store.onCall(
                1,
                When.BEFORE,
                RemoteCommitTest::isManifestPut,
                () -> Tables.commit(rival, draft -> draft.removeFragment(0)));

        assertThatThrownBy(() -> Tables.commit(table, draft -> draft.delete(0, RoaringBitmap.bitmapOf(1))))
                .isInstanceOf(CommitConflictException.class);
        assertThat(store.requests(Kind.PUT, "_deletions/")).isEqualTo(1);
        assertThat(store.listNames("_deletions")).isEmpty();
    }

    @Test
    void aFoldOfEightyGroupsOverlaps() {
        int groups = 80;
        String columns = Tables.longColumns(groups + 1);
        Tables.create(rival, "flat", columns, Tables.longs(0, 1, groups + 1));
        Tables.commit(rival, draft -> draft.group(GroupSpec.parse("g0:id")));
        for (int group = 1; group <= groups; group++) {
            GroupSpec one = GroupSpec.parse("g" + group + ":c" + group);
            Tables.commit(rival, draft -> draft.group(one));
        }
        Tables.append(rival, columns, Tables.longs(1, 2, groups + 1));
        store.reset();

        Tables.commit(table, Draft::fold);

        assertThat(store.requests(Kind.PUT, GroupRef.DIRECTORY)).isEqualTo(groups + 1);
        assertThat(store.requests()).isLessThanOrEqualTo(2L * groups + 10);
        assertThat(store.roundTrips()).isLessThanOrEqualTo(9);
        assertThat(Tables.rows(rival.latest())).isEqualTo(Tables.longs(0, 2, groups + 1));
    }

    @Test
    void thePagesThatACommitChangesAreLoadedAndWrittenSideBySide() {
        Fragment written = create("auto");
        try (TableHandle paged = Tables.handle(new SubStore(store, ""), new LayoutLimits(2, 256, 48, 64));
                TableHandle cold = Tables.handle(new SubStore(store, ""), new LayoutLimits(2, 256, 48, 64))) {
            Tables.commit(paged, draft -> IntStream.range(1, FRAGMENTS).forEach(n -> draft.addFragment(written)));
            Tables.commit(paged, Draft::fold);
            store.reset();

            Tables.commit(cold, draft -> draft.delete(inEachFragment(0)));
        }

        assertThat(store.requests(Kind.GET, "_pages/")).isGreaterThan(100);
        assertThat(store.roundTrips()).isLessThanOrEqualTo(3 * store.requests() / Overlap.WIDTH);
    }

    /** Makes a table of one fragment with four rows, and returns another such fragment that is not in it. */
    private Fragment create(String layout) {
        Tables.create(table, layout, TWO, Tables.longs(0, 4, 2));
        Manifest first = table.context().latest();
        Fragment fragment = first.fragments().first();
        DataFile file = table.context()
                .resolver(first, first.schema())
                .filesOf(fragment)
                .get(0);
        DataFile copy = new DataFile("copy.lance", file.layout(), file.sizeBytes(), DataFile.NO_BASE, null);
        store.put(copy.key(), store.get(file.key()));
        return fragment.withRootFiles(List.of(copy));
    }

    private CommitResult append(Fragment written) {
        return new Committer(table.context()).commitAppend(draft -> {
            draft.requireWritten(written.rootFiles().get(0));
            draft.addFragment(written);
        });
    }

    private static Map<Long, RoaringBitmap> inEachFragment(int offset) {
        return LongStream.range(0, FRAGMENTS)
                .boxed()
                .collect(Collectors.toMap(id -> id, id -> RoaringBitmap.bitmapOf(offset)));
    }

    private static boolean isManifestPut(Request request) {
        return request.is(Kind.PUT_IF_ABSENT, "_versions/");
    }
}
