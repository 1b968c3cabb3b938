package io.flinklance.internal.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.OpenTables;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.connector.model.PlanPosition;
import io.flinklance.internal.file.read.io.ReadSizes;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.store.Ahead;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Overlap;
import io.flinklance.internal.store.Pending;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.changes.ChangePlanner;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.lineage.FragmentMark;
import io.flinklance.internal.table.lineage.Placement;
import io.flinklance.internal.table.lineage.RowTracker;
import io.flinklance.internal.table.lineage.WrittenFields;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.GroupRef;
import io.flinklance.internal.table.manifest.LayoutLimits;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.PageSource;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.internal.table.scan.FragmentRead;
import io.flinklance.internal.table.scan.FragmentReader;
import io.flinklance.internal.table.scan.RowTake;
import io.flinklance.internal.table.scan.ScanSpec;
import io.flinklance.internal.table.scan.ScanTask;
import io.flinklance.internal.table.scan.TableScan;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.RowBatches;
import io.flinklance.table.Snapshot;
import io.flinklance.table.TableChanges;
import io.flinklance.table.TableOptions;
import io.flinklance.table.TableVersion;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** Counts the requests and round trips of reads from a remote store, and compares what they give with a local read. */
class RemoteReadTest {
    private static final String COLUMNS = Tables.longColumns(3);
    private static final String GROUPED = "a:id,c1;b:c2";
    private static final LayoutLimits SMALL_PAGES = new LayoutLimits(2, 1024, 128, 64);

    @TempDir
    Path directory;

    private TableHandle writer;
    private FailingStore store;
    private TableHandle remote;
    private long nextId;

    @BeforeEach
    void open() {
        writer = Tables.handle(ObjectStores.open(directory.toString(), Tables.NO_FSYNC), SMALL_PAGES);
        store = FailingStore.remote(directory);
        remote = Tables.handle(store);
    }

    @AfterEach
    void close() {
        writer.close();
        remote.close();
    }

    private List<List<Object>> nextRows(int count) {
        nextId += count;
        return Tables.longs(nextId - count, nextId, 3);
    }

    /** Each fragment has three rows. */
    private void createFragments(String groups, int count) {
        Tables.create(writer, groups, COLUMNS, nextRows(3));
        RowEdits.appendFragments(
                writer,
                COLUMNS,
                Stream.generate(() -> nextRows(3)).limit(count - 1L).toList());
    }

    private void deleteFirstRows(int fragments) {
        Tables.commit(
                writer,
                draft -> IntStream.range(0, fragments).forEach(id -> draft.delete(id, RoaringBitmap.bitmapOf(0))));
    }

    private void assertCost(long maxRequests, long maxRoundTrips) {
        assertThat(store.requests()).as("requests").isLessThanOrEqualTo(maxRequests);
        assertThat(store.roundTrips()).as("round trips").isLessThanOrEqualTo(maxRoundTrips);
        store.reset();
    }

    private static List<String> changes(TableHandle table, long from) {
        List<String> found = new ArrayList<>();
        try (TableChanges changes = table.changes(from, table.latest().version())) {
            for (ChangedRows rows = changes.next(); rows != null; rows = changes.next()) {
                add(rows, found);
            }
        }
        return found;
    }

    private static void add(ChangedRows changed, List<String> found) {
        List<List<Object>> rows = ArrowAssert.rows(changed.rows());
        for (int i = 0; i < rows.size(); i++) {
            found.add(changed.version() + changed.kinds().get(i).symbol() + rows.get(i));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", GROUPED})
    void aScanOfSmallFragmentsTakesOneRequestForEachFileAndFewRoundTrips(String groups) {
        createFragments(groups, 128);
        deleteFirstRows(128);
        assertThat(Tables.rows(remote.latest())).hasSize(256).isEqualTo(Tables.rows(writer.latest()));
        assertThat(store.requests(Kind.GET, "data/")).isEqualTo(128);
        assertCost(groups.equals("flat") ? 258 : 400, groups.equals("flat") ? 6 : 20);
    }

    @Test
    void aLimitOpensNoFragmentBeyondIt() {
        createFragments("flat", 10);
        Manifest latest = remote.context().latest();
        store.reset();
        try (TableScan scan = new TableScan(
                remote.context(), ScanSpec.of(latest, latest.schema()).withLimit(7))) {
            assertThat(ArrowAssert.rows(scan)).isEqualTo(Tables.longs(0, 7, 3));
        }
        assertCost(3, 1);
    }

    /** Each fragment has an id and a vector of 1 KiB. */
    private void appendVectors(int fragments, int rows) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = VectorSchemaRoot.create(
                        new LanceSchema(List.of(
                                        LanceField.of(0, "id", "int64", true),
                                        LanceField.of(1, "v", "fixed_size_list:float:256", true)))
                                .toWritableArrow(),
                        allocator)) {
            FixedSizeListVector vectors = (FixedSizeListVector) batch.getVector(1);
            Random random = new Random(1);
            for (int row = 0; row < rows; row++) {
                ((BigIntVector) batch.getVector(0)).setSafe(row, row);
                for (int at = vectors.startNewValue(row); at < 256 * (row + 1); at++) {
                    ((Float4Vector) vectors.getDataVector()).setSafe(at, random.nextFloat());
                }
            }
            batch.setRowCount(rows);
            for (int i = 0; i < fragments; i++) {
                RowWrites.write(
                        writer.context(),
                        RowWrites.Intent.CREATE_OR_APPEND,
                        RowBatches.of(batch),
                        TableOptions.defaults());
            }
        }
    }

    @FullSuite
    @Test
    void largeFilesAreReadAheadWithinTheirMemoryAndEachByteOnce() {
        appendVectors(5, 40_000);
        long fileBytes =
                writer.context().latest().fragments().first().rootFiles().get(0).sizeBytes();
        TableVersion latest = remote.latest();
        store.reset();
        try (RowBatches scan = latest.scan()) {
            assertThat(scan.next().getRowCount()).isPositive();
        }
        assertThat(store.keys(Kind.GET, "data/")).hasSizeLessThanOrEqualTo(2);
        assertThat(store.bytesRead("data/")).isLessThanOrEqualTo(2 * FragmentRead.AHEAD_BYTES);

        store.reset();
        long rows = 0;
        try (RowBatches scan = latest.scan()) {
            for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                rows += batch.getRowCount();
            }
        }
        assertThat(rows).isEqualTo(200_000);
        assertThat(store.bytesRead("data/")).isLessThan(5 * fileBytes * 101 / 100);
        assertCost(5 * 18, 2 + 5 * 2);
    }

    @Test
    void sparseRowsOfALargeFileAreFetchedSideBySide() {
        appendVectors(1, 12_000);
        long[] addresses = LongStream.range(0, 8).map(i -> 1500 * i).toArray();
        Manifest latest = remote.context().latest();
        store.reset();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows = RowTake.take(remote.context(), latest, latest.schema(), addresses, allocator);
                VectorSchemaRoot expected =
                        RowTake.take(writer.context(), latest, latest.schema(), addresses, allocator)) {
            assertThat(ArrowAssert.rows(rows)).isEqualTo(ArrowAssert.rows(expected));
        }
        assertThat(store.bytesRead("data/")).isLessThan(1_200_000);
        assertCost(10, 2);
    }

    @Test
    void workAheadStaysWithinItsBytesAndLeavesALargerItemUntilItIsAskedFor() {
        List<Long> taken = new ArrayList<>();
        List<Long> sizes = List.of(4L, 5L, 3L, 11L, 1L);
        Overlap recording = new Overlap() {
            @Override
            public <T> Pending<T> start(Supplier<T> task) {
                return Overlap.NONE.start(task);
            }
        };
        try (Ahead<Boolean> ahead =
                recording.aheadWithin(10, size -> size, sizes.iterator(), taken::add, unused -> {})) {
            for (int begun : new int[] {2, 3, 3, 4, 5}) {
                assertThat(ahead.next()).isTrue();
                assertThat(taken).isEqualTo(sizes.subList(0, begun));
            }
        }
    }

    @Test
    void aFragmentsFilesAndOverlaysAreFetchedSideBySide() {
        Tables.create(writer, GROUPED, COLUMNS, nextRows(20));
        RowEdits.fill(writer, "c1", row -> -1L);
        RowEdits.fill(writer, "c2", row -> -2L);
        for (int level = 1; level <= 4; level++) {
            RowEdits.overlay(writer, 0, "c2", level, Map.of(level, 7L));
        }
        deleteFirstRows(1);
        Manifest latest = remote.context().latest();
        ScanTask task =
                ScanSpec.of(latest, latest.schema()).tasks(remote.context()).next();
        store.reset();
        try (BufferAllocator allocator = Allocators.create();
                FragmentReader reader =
                        FragmentRead.ofLiveRows(remote.context(), task).open(remote.context(), allocator);
                VectorSchemaRoot rows = reader.next().extract(allocator)) {
            assertThat(ArrowAssert.rows(rows)).isEqualTo(Tables.rows(writer.latest()));
        }
        assertCost(8, 2);
    }

    @Test
    void blobFilesAreFetchedSideBySide() {
        Path path = Corpus.get("types-blob-v2-2.2").copyTo(directory);
        try (TableHandle local = Tables.handle(path);
                TableHandle blobs = Tables.handle(
                        new SubStore(store, directory.relativize(path).toString()));
                RowBatches expected = local.latest().scanWithBlobs(List.of("payload"));
                RowBatches actual = blobs.latest().scanWithBlobs(List.of("payload"))) {
            store.reset();
            ArrowAssert.assertSameRows(ArrowAssert.rows(actual), ArrowAssert.rows(expected));
            long files = store.keys(Kind.HEAD, "").stream()
                    .filter(key -> key.endsWith(".blob"))
                    .count();
            assertThat(files).isGreaterThan(1);
            assertCost(2 * files + 4, 4);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", GROUPED})
    void aTakeOverlapsItsPagesDeletionsAndFragments(String groups) {
        createFragments(groups, 64);
        deleteFirstRows(64);
        long[] addresses = LongStream.range(0, 64).map(i -> (63 - i) << 32 | 2).toArray();
        Manifest latest = remote.context().latest();
        store.reset();
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows = RowTake.take(remote.context(), latest, latest.schema(), addresses, allocator)) {
            assertThat(ArrowAssert.rows(rows))
                    .extracting(row -> row.get(0))
                    .containsExactlyElementsOf(LongStream.range(0, 64)
                            .mapToObj(i -> 3 * (63 - i) + 2)
                            .toList());
        }
        assertCost(groups.equals("flat") ? 128 : 200, groups.equals("flat") ? 4 : 14);
    }

    @Test
    void manyGroupsCostTheRoundTripsOfOne() {
        int width = 30;
        String groups = IntStream.range(1, width)
                .mapToObj(c -> "g" + c + ":c" + c)
                .collect(Collectors.joining(";", "g0:id;", ""));
        Tables.create(writer, groups, Tables.longColumns(width), Tables.longs(0, 2, width));
        for (int column = 1; column < width; column++) {
            RowEdits.fill(writer, "c" + column, row -> 1L);
        }
        Tables.commit(writer, Draft::fold);
        assertThat(Tables.rows(remote.latest())).isEqualTo(Tables.rows(writer.latest()));
        assertThat(store.requests(Kind.GET, GroupRef.DIRECTORY)).isGreaterThanOrEqualTo(width);
        assertCost(3L * width + 4, 7);

        assertThat(OpenTables.over(remote.context()).latestDetails().groups()).hasSize(width);
        assertCost(2L * width + 1, 3);
    }

    /** Appends, upserts, deletes and fills, with stable row ids by which moved rows are matched. */
    private void writeHistory(String groups, int versions) {
        TableOptions options = TableOptions.defaults().withStableRowIds();
        Tables.write(
                writer,
                RowWrites.Intent.CREATE,
                groups.equals("flat") ? options : options.withColumnGroups(groups),
                COLUMNS,
                nextRows(versions));
        for (int i = 1; i < versions; i++) {
            long old = i;
            if (i % 4 == 0) {
                Tables.commit(writer, draft -> draft.delete(0, RoaringBitmap.bitmapOf((int) old)));
            } else if (i % 16 == 1) {
                RowEdits.replace(writer, id -> id == old, nextRows(1));
            } else if (i % 4 == 2 && !groups.equals("flat")) {
                RowEdits.overlay(writer, 0, "c2", 1, Map.of(0, old));
            } else {
                Tables.append(writer, COLUMNS, nextRows(2));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", GROUPED})
    void catchingUpOverlapsManifestsTransactionsAndFiles(String groups) {
        writeHistory(groups, 64);
        assertThat(changes(remote, 1)).hasSizeGreaterThan(128).isEqualTo(changes(writer, 1));
        assertThat(store.requests(Kind.GET, "_versions/"))
                .isLessThanOrEqualTo(writer.latest().version() + 2);
        assertCost(groups.equals("flat") ? 240 : 400, groups.equals("flat") ? 20 : 30);
    }

    @Test
    void aFeedGoesOnAfterAnyFailureWithNoRowLostOrRepeated() {
        writeHistory(GROUPED, 20);
        List<String> found = new ArrayList<>();
        try (TableChanges changes = remote.changes(1, writer.latest().version())) {
            store.failRandomly(1, 0.1);
            while (!changes.isFinished()) {
                try {
                    Optional.ofNullable(changes.next()).ifPresent(rows -> add(rows, found));
                } catch (StorageException injected) {
                    assertThat(injected).hasMessageContaining("Injected");
                }
            }
        }
        assertThat(store.faults()).isPositive();
        assertThat(found).isEqualTo(changes(writer, 1));
    }

    @Test
    void aFailureAheadIsReportedAfterTheRowsBeforeIt() {
        createFragments("flat", 8);
        String key = writer.context().latest().fragment(5).rootFiles().get(0).key();
        store.failAlways(When.BEFORE, request -> request.key().equals(key));
        try (RowBatches scan = remote.latest().scan()) {
            for (long id = 0; id < 15; id += 3) {
                assertThat(ArrowAssert.rows(scan.next())).isEqualTo(Tables.longs(id, id + 3, 3));
            }
            assertThatThrownBy(scan::next).isInstanceOf(StorageException.class);
            assertThatThrownBy(scan::next, "the rows after it").isInstanceOf(StorageException.class);
        }
    }

    @Test
    void aVersionThatExpiresUnderAPollIsPassedAsAGap() {
        IntStream.range(0, 6).forEach(i -> Tables.append(writer, COLUMNS, nextRows(1)));
        String key = writer.context().log().expected(4).key();
        store.onCall(1, When.BEFORE, request -> request.is(Kind.GET, key), () -> RowEdits.expire(writer, 4));
        assertThat(changes(remote, 1)).hasSize(6).isEqualTo(changes(writer, 1));
    }

    private static String uuidOf(Snapshot snapshot) {
        return snapshot.transaction().orElseThrow().uuid();
    }

    @Test
    void passesOverTheHistoryLoadItSideBySide() {
        Tables.append(writer, COLUMNS, nextRows(1));
        IntStream.range(1, 128).forEach(i -> Tables.commit(writer, draft -> draft.setConfig("n", "" + i)));
        List<Snapshot> local = writer.snapshots().list();

        assertThat(remote.snapshots().list().stream().map(RemoteReadTest::uuidOf))
                .isEqualTo(local.stream().map(RemoteReadTest::uuidOf).toList());
        assertCost(128 + 1, 8);

        OpenTable open = OpenTables.over(remote.context());
        try (Ahead<VersionDetails.CommitSummary> commits =
                open.summarize(remote.snapshots().list())) {
            for (Snapshot snapshot : local) {
                assertThat(commits.next().cost())
                        .isEqualTo(OpenTables.over(writer.context()).costOf(snapshot));
            }
        }
        assertCost(2 * 128 + 1, 10);

        Instant time = local.get(77).timestamp();
        assertThat(remote.snapshots().laterThanTimestamp(time, 1).get(0).version())
                .isEqualTo(writer.snapshots().laterThanTimestamp(time, 1).get(0).version());
        assertCost(18, 4);

        try (TableHandle fresh = Tables.handle(new SubStore(store, ""))) {
            Manifest newest = fresh.context().latest();
            store.reset();
            assertThat(WrittenFields.follow(fresh.context(), 1, newest.schema(), 3, newest))
                    .isEqualTo(Map.of(0, 0, 1, 1, 2, 2));
            assertCost(129, 7);

            IntStream.range(0, 4).forEach(i -> Tables.append(writer, COLUMNS, nextRows(1)));
            Manifest later = fresh.context().latest();
            store.reset();
            assertThat(WrittenFields.follow(fresh.context(), newest.version(), newest.schema(), 3, later))
                    .hasSize(3);
            assertCost(3, 1);
        }
    }

    @Test
    void threadsThatNeedOneObjectLoadItOnceAndKeepNoOtherWaiting() {
        createFragments(GROUPED, 64);
        Tables.commit(writer, Draft::fold);
        FragmentSet fragments = remote.context().latest().fragments();
        fragments.visitPages(key -> true);
        store.reset();
        try (FailingStore.Hold hold = store.hold(When.BEFORE, request -> request.is(Kind.GET, PageSource.DIRECTORY));
                Ahead<Fragment> first =
                        store.overlap().ahead(List.of(0L, 0L, 0L).iterator(), fragments::find)) {
            first.startMore();
            hold.awaitArrival();
            assertThat(fragments.find(40).id()).isEqualTo(40);
            hold.release();
            assertThat(first).toIterable().extracting(Fragment::id).containsExactly(0L, 0L, 0L);
        }
        assertThat(store.requests()).isEqualTo(2);
    }

    @Test
    void theFilesOfAWideFragmentAreNotAllHeldWhole() {
        appendVectors(1, 900);
        Manifest latest = remote.context().latest();
        Fragment fragment = latest.fragments().first();
        List<DataFile> files = Collections.nCopies(64, fragment.rootFiles().get(0));
        ScanTask task = ScanTask.of(latest, fragment, files, latest.schema());
        assertThat(files.get(0).sizeBytes()).isBetween(900L << 10, (long) ReadSizes.REMOTE.whole());

        try (BufferAllocator allocator = Allocators.create()) {
            new FragmentReader(remote.context(), task, allocator).close();
        }

        assertThat(store.bytesRead("data/")).isEqualTo(64L * ReadSizes.REMOTE.tail());
    }

    @Test
    void aReaderOfAppendsComparesRewrittenFragmentsSideBySide() {
        createFragments("flat", 32);
        long before = writer.latest().version();
        RowEdits.fill(writer, "c1", row -> row.get(1));
        ChangePlanner planner = new ChangePlanner(
                remote.context(),
                new ChangeRequest(ColumnChoice.of(List.of("c1")), ChangeMode.APPEND, List.of(), false, Long.MAX_VALUE));
        PlanPosition start = planner.from(before + 1, before + 1);
        List<Snapshot> snapshots = remote.snapshots().laterThan(before, 2);
        store.reset();

        ChangePlanner.PlannedChanges planned = planner.plan(start, snapshots, 100);

        assertThat(planned.changes()).isEmpty();
        assertThat(planned.next().isFinished()).isTrue();
        assertThat(store.requests(Kind.GET, "data/")).isEqualTo(64);
        assertCost(68, 4);
    }

    @FullSuite
    @Test
    void theVersionsThatAddressesNameAreLoadedAheadOnlyAsFarAsTheirSizeAllows() {
        createFragments("flat", 2);
        Fragment copy = writer.context().latest().fragments().first();
        long first = writer.latest().version() + 1;
        IntStream.range(0, 8).forEach(i -> Tables.commit(writer, draft -> draft.setConfig("n", "" + i)));
        List<List<Placement>> rows = LongStream.range(first, first + 8)
                .mapToObj(version -> List.of(new Placement(
                        FragmentMark.named(version, 0), RoaringBitmap.bitmapOf(0), RoaringBitmap.bitmapOf(0))))
                .toList();
        Manifest small = remote.context().latest();
        Tables.commit(writer, draft -> IntStream.range(0, 20_000).forEach(i -> draft.addFragment(copy)));

        for (Manifest target : List.of(small, writer.context().latest())) {
            try (TableHandle cold = Tables.handle(new SubStore(store, ""))) {
                cold.context().log().newest();
                store.reset();

                assertThat(new RowTracker(cold.context()).followEach(rows, target))
                        .allMatch(followed -> followed.found().size() == 1);

                assertThat(store.roundTrips()).isEqualTo(target.version() == small.version() ? 1 : 8);
            }
        }
    }
}
