package io.flinklance.internal.table.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.store.ObjectInfo;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.store.SubStore;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.maintenance.compact.InJobCompactor;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.mutate.key.KeyIndex;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** What a sink does at each checkpoint reads few of a table's pages. With no cache, the requests show every look at one. */
class CheckpointCostTest {
    private static final int FRAGMENTS = 900;

    @TempDir
    Path directory;

    @Test
    void theKeyIndexFollowsWhatChanged() {
        try (TestTable table = PagedExpiryTest.large(directory, FRAGMENTS);
                TableHandle uncached = table.open(0);
                BufferAllocator allocator = Allocators.create();
                KeyIndex index = new KeyIndex(uncached.context(), directory.resolve("index"), allocator)) {
            WriteSchema key = WriteSchema.of(table.latest(), Schemas.parse("id int64"));
            Tables.commit(uncached, draft -> index.follow(draft, key));
            table.delete(400, 1);
            table.append(10);
            Tables.commit(table.writer, draft -> TestTable.overlay(draft, 800, "id", 1, 2));
            table.store.reset();
            Tables.commit(uncached, draft -> index.follow(draft, key));
            assertThat(table.store.keys(Kind.GET, "_pages/"))
                    .hasSizeLessThan(table.files("_pages").size() / 4);
            // These are the appended file, and the overlay with the file below it.
            assertThat(table.store.keys(Kind.GET, "data/")).hasSize(3);
        }
    }

    @Test
    void theCompactionPlannerFollowsWhatChanged() {
        try (TestTable table = PagedExpiryTest.large(directory, 0);
                TableHandle uncached = table.open(0);
                BufferAllocator allocator = Allocators.create()) {
            Fragment large = Fragment.unassigned(
                    1_000_000, PagedExpiryTest.filesOf(table, 0).get(0));
            Tables.commit(table.writer, draft -> {
                for (int i = 0; i < FRAGMENTS; i++) {
                    draft.delete(draft.addFragment(large), RoaringBitmap.bitmapOf(0));
                }
            });
            InJobCompactor compactor = new InJobCompactor(uncached.context(), FileWriteOptions::defaults, allocator);
            assertThat(compactor.run().fragmentsRemoved()).isZero();
            long pages = table.files("_pages").size();
            for (int small = 2; small <= 16; small++) {
                table.append(10);
                table.store.reset();
                assertThat(compactor.run().fragmentsRemoved()).isEqualTo(small < 16 ? 0 : 16);
                assertThat(table.store.keys(Kind.GET, "_pages/")).hasSizeLessThan((int) pages / 4);
            }
        }
    }

    @Test
    void aCompactionMergesABoundedNumberOfFragmentsAtATime() {
        try (TestTable table = PagedExpiryTest.large(directory, 10_004)) {
            long before = table.latest().version();
            assertThat(table.compact().fragmentsAdded()).isEqualTo(2);
            assertThat(table.latest().fragments())
                    .extracting(Fragment::liveRows)
                    .containsExactly(100_000L, 50L);
            assertThat(table.writer.context().manifest(before + 1).fragments().size())
                    .isEqualTo(6);
        }
    }

    @Test
    void theCostOfACommitIsAllTheMetadataThatItWrote() {
        try (TestTable table = TestTable.paged(directory, true, 20);
                OpenTable open = OpenTable.isolated(new SubStore(table.store, ""))) {
            table.fill(3, "c1", 5);
            Tables.commit(table.writer, draft -> TestTable.overlay(draft, 3, "c1", 1, 4));
            long stored = Stream.of("_versions", "_transactions", "_column_manifests", "_pages")
                    .flatMap(tree -> ObjectStores.listTree(table.store, tree).stream())
                    .filter(object -> !object.key().endsWith(".json"))
                    .mapToLong(ObjectInfo::size)
                    .sum();
            assertThat(open.snapshots().list().stream()
                            .mapToLong(snapshot -> open.costOf(snapshot).metadataBytes())
                            .sum())
                    .isEqualTo(stored);
            assertThat(open.latestDetails().files().filter(file -> file.fragmentId() == 3))
                    .extracting(VersionDetails.FileSummary::overlayRows)
                    .containsExactly(null, null, 4L);
        }
    }
}
