package io.flinklance.internal.table.mutate.fill;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.StorageException;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.mutate.LooseFile;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.internal.table.mutate.MutatedTable.Addresses;
import io.flinklance.internal.table.mutate.MutationTestBase;
import io.flinklance.internal.table.mutate.Staging;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.FullSuite;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what a fill in random order asks of a remote store. Every staged file has values for every fragment. */
class RemoteFillTest extends MutationTestBase {
    private static final int FRAGMENTS = 32;
    private static final int FILES = 24;
    private static final int ROWS_EACH = 96;
    private static final List<Long> ALL = ids(0, FRAGMENTS * ROWS_EACH);

    @Override
    protected boolean isRemote() {
        return true;
    }

    @ParameterizedTest
    @CsvSource({"flat, false, address", "auto, true, address", "flat, true, key", "auto, false, key"})
    void publishingIsLinearAndOverlapped(String layout, boolean stableRowIds, String namedBy) {
        createAtOnce(layout, stableRowIds, FRAGMENTS, ROWS_EACH);
        FillPart[] parts = stage(namedBy, "v int64", ALL);
        long staged = table.store.bytesWritten("");
        table.store.reset();

        assertThat(table.fill(table.filler(false), parts).published()).isEqualTo(ALL.size());

        boolean byKey = namedBy.equals("key");
        assertThat(table.store.bytesRead(Staging.DIRECTORY)).isBetween(staged / 2, byKey ? 2 * staged : staged);
        assertThat(table.store.requests())
                .isLessThan(byKey ? 2 * FRAGMENTS + 9 * FILES + 20 : FRAGMENTS + 2 * FILES + 20);
        assertThat(table.store.roundTrips()).isLessThan(byKey ? 24 : 16);
        assertThat(table.values("v")).isEqualTo(expected(ALL, id -> -id));
    }

    @Test
    void overlaysOfManyFragmentsAreWrittenSideBySide() {
        createAtOnce("auto", false, FRAGMENTS, ROWS_EACH);
        Filler filler = table.filler(false);
        List<Long> cells = ALL.stream().filter(id -> id % 48 == 7).toList();
        FillPart[] parts = stage("address", "c1 int64", cells);
        table.store.reset();

        table.fill(filler, parts);

        assertThat(table.levels("c1", FRAGMENTS - 1)).containsExactly(0, 1);
        assertThat(table.store.requests(Kind.GET, "data/")).isZero();
        assertThat(table.store.requests(Kind.GET, Staging.DIRECTORY)).isEqualTo(FILES);
        assertThat(table.store.roundTrips()).isLessThan(16);

        List<Long> dense = ALL.stream().filter(id -> id % 2 == 0).toList();
        parts = stage("address", "c1 int64", dense);
        table.store.reset();
        table.fill(filler, parts);

        assertThat(table.levels("c1", FRAGMENTS - 1)).containsExactly(0);
        assertThat(table.store.requests(Kind.GET, "data/")).isLessThanOrEqualTo(3 * FRAGMENTS);
        assertThat(table.store.roundTrips()).isLessThan(20);
        assertThat(table.values("c1")).isEqualTo(expected(ALL, id -> id % 2 == 0 || id % 48 == 7 ? -id : id + 1000));
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void aLostRaceRedoesOnlyTheFragmentThatTheWinnerFilled(String layout) {
        createAtOnce(layout, false, FRAGMENTS, ROWS_EACH);
        List<Long> even = ALL.stream().filter(id -> id % 2 == 0).toList();
        FillPart[] parts = stage("address", "c1 int64", even);
        try (MutatedTable rival = new MutatedTable(table.lancePath().getParent())) {
            FillPart winner = rival.byAddress("c1 int64", rival.addresses(), List.of(1L, 3L, 5L), id -> -id);
            duringNextCommit(() -> {
                rival.fill(rival.filler(false), winner);
                rival.delete(List.of(ROWS_EACH + 1L));
                table.store.reset();
            });

            table.fill(table.filler(false), parts);
        }

        assertThat(table.store.requests(Kind.PUT, "data/")).isEqualTo(1);
        assertThat(table.store.requests(Kind.GET, Staging.DIRECTORY)).isZero();
        Map<Long, Object> values = expected(ALL, id -> id % 2 == 0 || id <= 5 ? -id : id + 1000);
        values.remove(ROWS_EACH + 1L);
        assertThat(table.values("c1")).isEqualTo(values);
    }

    @ParameterizedTest
    @CsvSource({"flat, true, address", "auto, false, key"})
    @FullSuite
    void aCompactionThatWinsIsReadOnce(String layout, boolean stableRowIds, String namedBy) {
        createAtOnce(layout, stableRowIds, FRAGMENTS, ROWS_EACH);
        FillPart[] parts = stage(namedBy, "v int64", ALL);
        table.delete(ALL.stream().filter(id -> id % ROWS_EACH == 9).toList());
        duringNextCommit(() -> {
            table.other.maintenance().compact(CompactionOptions.defaults(), Progress.NONE);
            table.store.reset();
        });

        table.fill(table.filler(false), parts);

        assertThat(table.manifest().fragments()).hasSize(1);
        assertThat(table.store.requests(Kind.GET, "_deletions/")).isLessThanOrEqualTo(FRAGMENTS);
        assertThat(table.store.requests(Kind.GET, Staging.DIRECTORY)).isZero();
        assertThat(table.store.roundTrips()).isLessThan(24);
        assertThat(table.values("v"))
                .isEqualTo(
                        expected(ALL.stream().filter(id -> id % ROWS_EACH != 9).toList(), id -> -id));
    }

    @ParameterizedTest
    @EnumSource(
            value = Kind.class,
            names = {"GET", "PUT"})
    @FullSuite
    void aFailedPublishCanBeTriedAgain(Kind failing) {
        createAtOnce("flat", false, FRAGMENTS, ROWS_EACH);
        Filler filler = table.filler(false);
        Operation fill = filler.plan(List.of(stage("key", "v int64", ALL)), false);
        table.store.failCall(2 * FILES + 5, When.BEFORE, request -> request.kind() == failing);

        assertThatThrownBy(() -> table.commit(fill))
                .isInstanceOf(StorageException.class)
                .hasMessageContaining("Injected");
        table.commit(fill);

        assertThat(filler.committed().published()).isEqualTo(ALL.size());
        assertThat(table.values("v")).isEqualTo(expected(ALL, id -> -id));
    }

    @Test
    void aRestartLooksForTheStagedFilesSideBySide() {
        createAtOnce("flat", false, 1, 5000);
        Filler first = table.filler(false);
        table.fill(first, stage("address", "v int64", ids(0, 3000)));
        assertThat(table.fill(first, stage("address", "v int64", ids(3000, 3000 + FILES)))
                        .staged())
                .isEqualTo(FILES);
        table.store.reset();

        assertThat(table.publishAll(table.filler(false)).published()).isEqualTo(FILES);

        assertThat(table.store.requests(Kind.HEAD, Staging.DIRECTORY)).isEqualTo(FILES);
        assertThat(table.store.roundTrips()).isLessThan(18);
    }

    @Test
    @FullSuite
    void aFillOfManyTimesTheMemoryIsReadOnce() {
        createAtOnce("flat", false, 50, 400);
        Addresses read = table.addresses();
        List<Long> shuffled = new ArrayList<>(ids(0, 20_000));
        Collections.shuffle(shuffled, new Random(1));
        FillPart[] parts = IntStream.range(0, 20)
                .mapToObj(i -> table.byAddress(
                        "b binary", read, shuffled.subList(1000 * i, 1000 * (i + 1)), RemoteFillTest::noise))
                .toArray(FillPart[]::new);
        long staged = table.store.bytesWritten(Staging.DIRECTORY);
        table.store.reset();

        try (BufferAllocator limited = table.allocator.newChildAllocator("publish", 0, 40 << 20)) {
            table.fill(table.filler(false, limited), parts);
        }

        assertThat(table.store.bytesRead(Staging.DIRECTORY)).isEqualTo(staged).isGreaterThan(120 << 20);
        assertThat(table.store.requests(Kind.GET, Staging.DIRECTORY)).isEqualTo(2L * parts.length);
        for (long id : List.of(0L, 777L, 12_345L, 19_999L)) {
            assertThat(table.stock.query("id = " + id, "b").get(0).get(0)).isEqualTo(noise(id));
        }
    }

    private static byte[] noise(long id) {
        byte[] bytes = new byte[6500];
        new SplittableRandom(id).nextBytes(bytes);
        return bytes;
    }

    @Test
    void aStagedFileThatServesSeveralCommitsIsFetchedOnce() {
        createAtOnce("flat", false, 2, 5000);
        Addresses read = table.addresses();
        Filler filler = table.filler(false);
        table.fill(filler, table.byAddress("v int64", read, ids(2000, 8000), id -> -id));
        FillPart both = table.byAddress("v int64", read, List.of(1999L, 8000L), id -> -id);
        table.fill(filler, both);
        table.store.reset();

        assertThat(table.fill(filler, table.byAddress("v int64", read, ids(0, 1999), id -> -id))
                        .staged())
                .isEqualTo(1);
        assertThat(table.publishAll(filler).published()).isEqualTo(1);

        assertThat(table.store.requests(Kind.GET, both.files().get(0))).isEqualTo(1);
        assertThat(table.values("v")).isEqualTo(expected(ids(0, 10_000), id -> id <= 8000 ? (Object) (-id) : null));
    }

    @Test
    void aWriterFinishesItsFilesSideBySide() {
        createAtOnce("flat", false, FRAGMENTS, ROWS_EACH);
        Addresses read = table.addresses();

        FillPart part = table.byAddress("v int64", read, ALL, id -> -id);

        assertThat(part.files())
                .hasSize(FRAGMENTS)
                .allMatch(key -> table.other.context().store().head(key).isPresent());
        assertThat(table.store.roundTrips()).isEqualTo(1);
    }

    @Test
    void copiesThatNoMergeNeedsGiveUpTheirRoom(@TempDir Path spill) {
        createAtOnce("flat", false, 1, 100);
        List<LooseFile> files = Stream.of(stage("address", "v int64", ids(1, 100)))
                .flatMap(FillPart::dataFiles)
                .toList();
        LooseFile shared = files.get(0);
        long largest = files.stream().mapToLong(LooseFile::sizeBytes).max().orElseThrow();
        table.store.reset();

        try (StagedCopies copies = new StagedCopies(table.store, spill, 1, 0)) {
            List<Long> onDisk = new CopyOnWriteArrayList<>();
            List<StagedCopies.MergeJob> jobs = files.stream()
                    .map(file -> new StagedCopies.MergeJob(List.of(shared, file), 1, () -> {
                        // Opening checks the number of rows, which differs between the files.
                        copies.open(shared, new BatchMemory(table.allocator)).close();
                        copies.open(file, new BatchMemory(table.allocator)).close();
                        onDisk.add(copies.sizeInBytes());
                    }))
                    .toList();
            copies.run(jobs, 1 << 20, key -> false);

            assertThat(onDisk).hasSize(FILES).allMatch(bytes -> bytes <= 2 * largest);
        }
        assertThat(table.store.requests()).isEqualTo(FILES);
        assertThat(spill).isEmptyDirectory();
    }

    @Test
    void aFileOfSeveralBlocksIsCopiedInPieces(@TempDir Path spill) {
        byte[] bytes = new byte[(2 << 20) + 17];
        new Random(1).nextBytes(bytes);
        try (SpillFile file = new SpillFile(spill)) {
            SpillFile.SpilledObject freed = file.allocate("freed", 1);
            SpillFile.SpilledObject between = file.allocate("between", 1);
            between.write(0, ByteBuffer.wrap(new byte[] {42}));
            freed.free();
            SpillFile.SpilledObject copy = file.allocate("copy", bytes.length);
            copy.write(100, ByteBuffer.wrap(bytes, 100, bytes.length - 100));
            copy.write(0, ByteBuffer.wrap(bytes, 0, 100));

            ByteBuffer read = ByteBuffer.allocate(bytes.length);
            copy.read(0, read);
            assertThat(read.flip()).isEqualTo(ByteBuffer.wrap(bytes));
            between.read(0, read.limit(1));
            assertThat(read.get(0)).isEqualTo((byte) 42);
            assertThatThrownBy(() -> copy.read(1, read.clear())).isInstanceOf(CorruptDataException.class);
        }
    }

    @Test
    void aDiskThatTakesNoCopyIsNamed(@TempDir Path temporary) throws IOException {
        Path blocked = Files.createFile(temporary.resolve("file"));

        assertThatThrownBy(() -> new SpillFile(blocked))
                .isInstanceOf(StorageException.class)
                .hasMessageContainingAll(blocked.toString(), "another temporary directory");
    }

    private FillPart[] stage(String namedBy, String column, List<Long> rows) {
        Addresses read = table.addresses();
        List<Long> shuffled = new ArrayList<>(rows);
        Collections.shuffle(shuffled, new Random(1));
        return IntStream.range(0, FILES)
                .mapToObj(i -> shuffled.subList(i * rows.size() / FILES, (i + 1) * rows.size() / FILES))
                .map(some -> namedBy.equals("key")
                        ? table.byKey(column, some, id -> -id)
                        : table.byAddress(column, read, some, id -> -id))
                .toArray(FillPart[]::new);
    }
}
