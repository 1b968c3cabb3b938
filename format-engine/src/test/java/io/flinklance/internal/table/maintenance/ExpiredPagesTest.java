package io.flinklance.internal.table.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CommitConflictException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.store.ObjectNotFoundException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.lineage.FragmentMark;
import io.flinklance.internal.table.lineage.Placement;
import io.flinklance.internal.table.lineage.RowTracker;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.mutate.key.KeyDigests;
import io.flinklance.internal.table.mutate.key.KeyIndex;
import io.flinklance.internal.table.scan.RowTake;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.CompactionResult;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableChanges;
import io.flinklance.table.TableVersion;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** A manifest in memory outlives its pages. Whoever holds one here has no cache, so that every page comes from the store. */
class ExpiredPagesTest {
    private static final int FRAGMENTS = 12;

    @TempDir
    Path directory;

    private TestTable table;
    private TableHandle holder;

    @BeforeEach
    void create() {
        table = TestTable.paged(directory, true, FRAGMENTS);
        holder = table.open(0);
    }

    @AfterEach
    void close() {
        holder.close();
        table.close();
    }

    /** Deletes a row of each fragment, which replaces every page and no data file, and expires all older versions. */
    private void replacePages(int offset) {
        Tables.commit(
                table.writer,
                draft -> draft.base()
                        .fragments()
                        .forEach(fragment -> draft.delete(fragment.id(), RoaringBitmap.bitmapOf(offset))));
        table.expire(1);
    }

    private void atPageRead(int n, Runnable action) {
        table.store.onCall(
                n,
                When.BEFORE,
                request -> request.is(Kind.GET, "_pages/") && request.key().endsWith(".page"),
                action);
    }

    @Test
    void aScanOrTakeSaysThatItsVersionHasExpired() {
        TableVersion version = holder.latest();
        Manifest manifest = holder.context().latest();
        try (RowBatches scan = version.scan();
                BufferAllocator allocator = Allocators.create()) {
            assertThat(scan.next()).isNotNull();
            replacePages(0);
            List<Runnable> reads = List.of(
                    () -> IntStream.range(0, FRAGMENTS).forEach(i -> scan.next()),
                    () -> Tables.rows(version),
                    () -> RowTake.take(
                            holder.context(), manifest, manifest.schema(), new long[] {5L << 32}, allocator));
            reads.forEach(read -> assertThatThrownBy(read::run)
                    .isInstanceOf(VersionNotFoundException.class)
                    .hasMessageContainingAll("Version " + version.version() + " of ", "expired while it was being read")
                    .hasMessageNotContaining("Restore it"));
        }
    }

    @Test
    void aPageThatIsLostFromAKeptVersionIsNotTakenForExpiry() {
        TableVersion version = holder.latest();
        table.files("_pages").stream().filter(key -> key.endsWith(".page")).forEach(table.store::delete);
        assertThatThrownBy(() -> Tables.rows(version))
                .isInstanceOf(ObjectNotFoundException.class)
                .hasMessageContaining(".page does not exist. Restore it from a copy");
        assertThatThrownBy(() -> holder.maintenance().compact(CompactionOptions.defaults(), Progress.NONE))
                .isInstanceOf(ObjectNotFoundException.class);
        List<String> files = table.files("");
        assertThatThrownBy(() -> holder.maintenance().expire(Retention.of(1, null), false, Progress.NONE))
                .isInstanceOf(ObjectNotFoundException.class);
        assertThat(table.files("")).isEqualTo(files);
    }

    @Test
    void aChangeFeedSaysWhichVersionItLacks() {
        long last = table.latest().version() + 1;
        table.delete(0, 1);
        atPageRead(1, () -> replacePages(0));
        assertThatThrownBy(() -> {
                    try (TableChanges changes = holder.changes(last, last)) {
                        IntStream.range(0, FRAGMENTS).forEach(i -> changes.next());
                    }
                })
                .isInstanceOf(VersionNotFoundException.class)
                .hasMessageContaining("cannot go on without version");
    }

    @Test
    void theListOfFilesSaysThatItsVersionHasExpired() {
        try (OpenTable open = OpenTable.isolated(new SubStore(table.store, ""))) {
            Iterator<VersionDetails.FileSummary> files =
                    open.latestDetails().files().iterator();
            assertThat(files.next().fragmentId()).isZero();
            replacePages(0);
            assertThatThrownBy(() -> files.forEachRemaining(file -> {})).isInstanceOf(VersionNotFoundException.class);
        }
    }

    @Test
    void computingAColumnGoesOnWithTheNewestVersion() {
        atPageRead(2, () -> replacePages(0));
        Tables.addMultiple(holder, "twice", 2);
        assertThat(Tables.rows(table.writer.latest(), "id", "twice"))
                .hasSize(9 * FRAGMENTS)
                .allMatch(row -> row.get(1).equals(2 * (Long) row.get(0)));
    }

    @Test
    void aCompactionPlansAgain() {
        atPageRead(2, () -> replacePages(0));
        assertThat(holder.maintenance()
                        .compact(CompactionOptions.defaults(), Progress.NONE)
                        .fragmentsRemoved())
                .isEqualTo(FRAGMENTS);
        assertThat(table.rows()).hasSize(9 * FRAGMENTS);
    }

    @Test
    void aCompactionKeepsTheRowIdsOfAFragmentThatGoes() {
        List<List<List<Long>>> lineage = new ArrayList<>();
        table.store.onCall(1, When.BEFORE, request -> request.is(Kind.PUT, "data/"), () -> {
            long version = Tables.commit(table.writer, draft -> draft.removeFragment(3))
                    .version();
            lineage.add(table.lineage(version));
            assertThat(table.expire(1).files()).anyMatch(key -> key.endsWith(".rows"));
        });
        CompactionResult result = holder.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
        assertThat(result.fragmentsRemoved()).isEqualTo(FRAGMENTS - 1);
        assertThat(lineage).containsExactly(table.lineage(result.version()));
        table.assertSound();
    }

    @Test
    void trackedRowsAreFoundInAFragmentThatStaysAndLostInOneThatWent() {
        RowTracker tracker = new RowTracker(holder.context());
        long read = table.latest().version();
        assertThat(tracker.followEach(
                                List.of(List.of(rowIn(read, 0))),
                                holder.context().latest())
                        .get(0)
                        .found())
                .hasSize(1);
        table.append(10);
        Tables.commit(table.writer, draft -> draft.removeFragment(6));
        replacePages(0);

        RowTracker.Followed followed = tracker.followEach(
                        List.of(List.of(rowIn(read, 9), rowIn(read, 6), rowIn(read, FRAGMENTS))),
                        holder.context().latest())
                .get(0);
        assertThat(followed.found())
                .extracting(found -> found.fragment().fragmentId())
                .containsExactly(9L);
        assertThat(followed.losses())
                .hasSize(2)
                .first()
                .extracting(RowTracker.Loss::reason)
                .isEqualTo("version " + read + " has expired");
    }

    private static Placement rowIn(long version, long fragment) {
        return new Placement(
                FragmentMark.named(version, fragment), RoaringBitmap.bitmapOf(0), RoaringBitmap.bitmapOf(5));
    }

    @Test
    void theKeyIndexCatchesUpWithoutTheVersionThatItFollowed() {
        try (BufferAllocator allocator = Allocators.create();
                KeyIndex index = new KeyIndex(holder.context(), directory.resolve("index"), allocator)) {
            assertThat(rowsWithKey(index, 55, allocator)).containsExactly("5:5");
            Tables.commit(table.writer, draft -> TestTable.fill(draft, 7, "id", 50));
            Tables.commit(table.writer, draft -> draft.removeFragment(5));
            replacePages(0);
            assertThat(rowsWithKey(index, 55, allocator)).containsExactly("7:5");
            assertThat(rowsWithKey(index, 10, allocator)).isEmpty();
        }
    }

    private List<String> rowsWithKey(KeyIndex index, long id, BufferAllocator allocator) {
        WriteSchema key = WriteSchema.of(table.latest(), Schemas.parse("id int64"));
        Tables.commit(holder, draft -> index.follow(draft, key));
        try (VectorSchemaRoot batch = ArrowAssert.batch(allocator, key.schema(), List.of(List.of(id)))) {
            RowTargets digest = new KeyDigests().ofInput(batch.getFieldVectors(), 1);
            List<String> found = new ArrayList<>();
            index.find(
                    digest.high(0),
                    digest.low(0),
                    (rows, offset) -> found.add(rows.fragment().id() + ":" + offset));
            return found;
        }
    }

    @Test
    void anOverwriteIsRefusedOnceTheVersionThatItReadHasExpired() {
        TableVersion read = holder.latest();
        IntStream.range(0, FRAGMENTS).forEach(i -> table.append(10));
        table.expire(1);
        assertThatThrownBy(() -> overwrite(read))
                .isInstanceOf(CommitConflictException.class)
                .hasMessageContainingAll("expired", "Nothing was committed");
        assertThat(table.rows()).hasSize(20 * FRAGMENTS);
    }

    @Test
    void anOverwriteKeepsLaterRowsThoughTheVersionOfAnAttemptExpires() {
        TableVersion read = holder.latest();
        table.maintenance().createTag("read", read.version());
        IntStream.range(0, 3).forEach(i -> table.append(10));
        String midway = holder.context().log().expected(read.version() + 3).key();
        table.store.onCall(1, When.BEFORE, request -> request.is(Kind.GET, midway), () -> {
            IntStream.range(0, FRAGMENTS).forEach(i -> table.append(10));
            assertThat(table.expire(1).files()).anyMatch(key -> key.endsWith(".page"));
        });
        overwrite(read);
        assertThat(Tables.rows(table.writer.latest(), "id").stream().map(row -> row.get(0)))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.concat(LongStream.of(-1), LongStream.range(10 * FRAGMENTS, 20 * FRAGMENTS + 30))
                                .boxed()
                                .toList());
    }

    private void overwrite(TableVersion read) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot rows =
                        ArrowAssert.batch(allocator, Schemas.parse(TestTable.COLUMNS), Tables.longs(-1, 0, 3))) {
            holder.overwrite(RowBatches.of(rows), read);
        }
    }
}
