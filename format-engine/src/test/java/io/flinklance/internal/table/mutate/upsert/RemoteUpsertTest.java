package io.flinklance.internal.table.mutate.upsert;

import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.StorageException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.internal.table.mutate.MutationTestBase;
import io.flinklance.internal.table.mutate.Staging;
import io.flinklance.testing.FailingStore.When;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Counts what an upsert that touches every fragment asks of a remote store. */
class RemoteUpsertTest extends MutationTestBase {
    private static final int FRAGMENTS = 64;
    private static final int ROWS_EACH = 10;
    private static final List<Long> ALL = ids(0, FRAGMENTS * ROWS_EACH);
    private static final int WRITERS = 8;

    @Override
    protected boolean isRemote() {
        return true;
    }

    @ParameterizedTest
    @CsvSource({"flat, false", "flat, true", "auto, false", "auto, true"})
    void theIndexIsBuiltAndTheCommitMadeInFewRoundTrips(String layout, boolean stableRowIds) {
        createAtOnce(layout, stableRowIds, FRAGMENTS, ROWS_EACH);
        table.delete(inEachFragment(9));
        Upserter upserter = table.upserter();
        UpsertPart[] parts = negate(inEachFragment(0));
        table.store.reset();

        assertThat(table.upsert(upserter, parts)).isEqualTo(FRAGMENTS);

        assertThat(table.store.requests(Kind.GET, "data/")).isBetween((long) FRAGMENTS, (long) FRAGMENTS + WRITERS);
        assertThat(table.store.requests()).isLessThan(3 * FRAGMENTS + 2 * WRITERS + 12);
        assertThat(table.store.roundTrips()).isLessThan(16);

        parts = negate(inEachFragment(1));
        table.store.reset();
        assertThat(table.upsert(upserter, parts)).isEqualTo(FRAGMENTS);

        assertThat(table.store.requests(Kind.GET, "_deletions/")).isZero();
        assertThat(table.store.requests()).isLessThan(FRAGMENTS + 2 * WRITERS + 12);
        assertThat(table.store.roundTrips()).isLessThan(12);
        assertThat(table.values("c1")).isEqualTo(expected(without(9), id -> id % ROWS_EACH < 2 ? -id : id + 1000));
    }

    @Test
    void anotherWritersDeletionsAreFollowedSideBySide() {
        createAtOnce("flat", false, FRAGMENTS, ROWS_EACH);
        Upserter upserter = table.upserter();
        table.upsert(upserter, negate(List.of(0L)));
        table.delete(inEachFragment(9));
        UpsertPart[] parts = negate(List.of(1L));
        table.store.reset();

        table.upsert(upserter, parts);

        assertThat(table.store.requests(Kind.GET, "_deletions/")).isLessThanOrEqualTo(FRAGMENTS + 1);
        assertThat(table.store.requests(Kind.GET, "data/")).isZero();
        assertThat(table.store.roundTrips()).isLessThan(16);
    }

    @ParameterizedTest
    @CsvSource({
        "flat, false, upsert",
        "auto, true, upsert",
        "flat, true, delete",
        "auto, false, delete",
        "flat, true, compaction",
        "auto, false, compaction"
    })
    @FullSuite
    void aLostRaceRedoesOnlyWhatTheWinnerTouched(String layout, boolean stableRowIds, String winner) {
        createAtOnce(layout, stableRowIds, FRAGMENTS, ROWS_EACH);
        UpsertPart[] parts = negate(inEachFragment(0));
        Map<Long, Object> values = expected(ALL, id -> id % ROWS_EACH == 0 ? -id : id + 1000);
        try (MutatedTable rival = new MutatedTable(table.lancePath().getParent())) {
            duringNextCommit(() -> {
                switch (winner) {
                    case "upsert" -> {
                        rival.upsert(
                                rival.upserter(), rival.upserts(COLUMNS, List.of(List.of(0L, 7L), List.of(1L, 7L))));
                        values.put(1L, 7L);
                    }
                    case "delete" -> {
                        rival.delete(List.of(0L, 1L));
                        values.remove(1L);
                    }
                    default -> {
                        // The fragment is copied as it is, so its file serves as the compacted one.
                        Fragment old = rival.manifest().fragment(0);
                        List<DataFile> files = rival.other
                                .context()
                                .resolver(rival.manifest(), rival.manifest().schema())
                                .filesOf(old);
                        rival.commit(draft -> draft.rewrite(List.of(0L), List.of(old.withRootFiles(files))));
                    }
                }
                table.store.reset();
            });

            table.upsert(table.upserter(), parts);
        }

        assertThat(table.store.requests(Kind.GET, Staging.DIRECTORY)).isZero();
        assertThat(table.store.requests(Kind.GET, "data/")).isEqualTo(winner.equals("delete") ? 0 : 1);
        assertThat(table.store.requests(Kind.GET, "_deletions/")).isLessThanOrEqualTo(2);
        assertThat(table.store.requests(Kind.PUT, "_deletions/")).isLessThanOrEqualTo(1);
        assertThat(table.store.requests(Kind.PUT, "data/")).isZero();
        assertThat(table.values("c1")).isEqualTo(values);
    }

    @Test
    void anIndexWhoseBuildFailedGoesOnWhereItWas() {
        createAtOnce("flat", false, FRAGMENTS, ROWS_EACH);
        Operation upsert = table.upserter().plan(List.of(negate(inEachFragment(0))), false);
        String failing = table.files("id", FRAGMENTS - 2).get(0).key();
        table.store.failCall(1, When.BEFORE, request -> request.is(Kind.GET, failing));

        assertThatThrownBy(() -> table.commit(upsert)).isInstanceOf(StorageException.class);
        table.store.reset();
        table.commit(upsert);

        assertThat(table.store.requests(Kind.GET, "data/")).isEqualTo(2);
        assertThat(table.values("c1")).isEqualTo(expected(ALL, id -> id % ROWS_EACH == 0 ? -id : id + 1000));
    }

    @Test
    void filesAreSortedByRowIdSideBySide() {
        createAtOnce("flat", true, 1, 200);
        ids(1, 4).forEach(i -> append(200 * i, 200 * (i + 1)));
        List<Long> shuffled = new ArrayList<>(ids(0, 800));
        Collections.shuffle(shuffled, new Random(1));
        UpsertPart[] parts = negate(shuffled);
        table.store.reset();

        table.upsert(table.upserter(), parts);

        assertThat(table.store.requests(Kind.PUT, "data/")).isEqualTo(WRITERS);
        assertThat(table.store.roundTrips()).isLessThan(16);
        assertThat(table.values("c1")).isEqualTo(expected(shuffled, id -> -id));
    }

    @Test
    @FullSuite
    void rowIdsThatAreObjectsOfTheirOwnAreReadSideBySide() {
        useLimits(Tables.TINY_PAGES);
        createAtOnce("auto", true, 1, 32 * 200);
        List<Long> shuffled = new ArrayList<>(ids(0, 32 * 200));
        Collections.shuffle(shuffled, new Random(1));
        try (MutatedTable earlier = new MutatedTable(table.lancePath().getParent(), Tables.TINY_PAGES)) {
            earlier.upsert(earlier.upserter(), negate(shuffled, 32));
        }
        assertThat(table.manifest().fragments())
                .hasSize(32)
                .allMatch(fragment -> !fragment.lineage().storedKeys().isEmpty());
        UpsertPart[] parts = negate(
                IntStream.range(0, 32).mapToObj(i -> shuffled.get(200 * i)).toList(), 1);
        Upserter upserter = table.upserter();
        table.upsert(upserter, negate(List.of(-1L)));
        table.store.reset();

        assertThat(table.upsert(upserter, parts)).isEqualTo(32);

        assertThat(table.store.requests(Kind.GET, "_pages/")).isGreaterThanOrEqualTo(32);
        assertThat(table.store.roundTrips()).isLessThan(24);
    }

    private static List<Long> inEachFragment(int offset) {
        return ALL.stream().filter(id -> id % ROWS_EACH == offset).toList();
    }

    private static List<Long> without(int offset) {
        return ALL.stream().filter(id -> id % ROWS_EACH != offset).toList();
    }

    private UpsertPart[] negate(List<Long> ids) {
        return negate(ids, Math.min(WRITERS, ids.size()));
    }

    private UpsertPart[] negate(List<Long> ids, int writers) {
        return IntStream.range(0, writers)
                .mapToObj(i -> ids.subList(i * ids.size() / writers, (i + 1) * ids.size() / writers))
                .map(some -> table.upserts(
                        COLUMNS, some.stream().map(id -> List.of(id, -id)).toList()))
                .toArray(UpsertPart[]::new);
    }
}
