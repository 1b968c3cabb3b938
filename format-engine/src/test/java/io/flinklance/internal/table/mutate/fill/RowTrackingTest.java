package io.flinklance.internal.table.mutate.fill;

import static io.flinklance.internal.table.mutate.MutatedTable.byId;
import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.connector.model.RowCounts;
import io.flinklance.internal.connector.model.UncommittableException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.mutate.MutatedTable.Addresses;
import io.flinklance.internal.table.mutate.MutationTestBase;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowTrackingTest extends MutationTestBase {
    private static final String VALUE = "v int64";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsAreFollowedThroughStockCompactions(boolean stableRowIds) {
        (stableRowIds ? table.stock.withStableRowIds() : table.stock)
                .withMaxRowsPerFile(10)
                .create(COLUMNS, Tables.longs(0, 40, 2))
                .delete("id = 1");
        Addresses read = table.addresses();
        FillPart part = table.byAddress(VALUE, read, List.copyOf(read.byId().keySet()), id -> id);
        table.stock
                .delete("id % 10 = 5 OR id >= 30")
                .compact()
                .append(Tables.longs(40, 45, 2))
                .delete("id = 12");
        duringNextCommit(() -> table.stock.compact());

        RowCounts counts = table.fill(table.filler(false), part);

        assertThat(table.manifest().fragments()).hasSize(1);
        assertThat(byId(table.stock.rows("id", "v")))
                .hasSize(30)
                .allSatisfy((id, value) -> assertThat(value).isEqualTo(id < 40 ? id : null));
        assertThat(List.of(counts.published(), counts.skipped(), counts.lost())).containsExactly(25L, 14L, 0L);
    }

    @Test
    void aCompactionIsFoundWithoutReadingTheWholeHistory() {
        create("flat", 8, 5);
        FillPart part = table.byAddress(VALUE, table.addresses(), ids(0, 40), id -> id);
        for (int i = 0; i < 128; i++) {
            String value = Integer.toString(i);
            Tables.commit(table.other, draft -> draft.setConfig("step", value));
            if (i == 40) {
                table.stock.compact();
            }
        }
        table.store.reset();

        table.fill(table.filler(false), part);

        // On a remote store, three steps of the search make up to seven probes.
        assertThat(table.store.requests(Kind.GET, "_versions/")).isLessThan(isRemote() ? 22 : 16);
        assertThat(table.values("v")).isEqualTo(expected(ids(0, 40), id -> id));
    }

    @Test
    void valuesStagedByKeyBringTheirColumnBackAfterAnOverwrite() {
        create("flat", 1, 10_000);
        Filler filler = table.filler(false);
        table.fill(filler, table.byKey("v int64", ids(0, 2000), id -> id * id * 0x9E3779B97F4AL));
        assertThat(table.fill(filler, table.byKey("v int64", List.of(5000L), id -> 7L))
                        .staged())
                .isEqualTo(1);
        table.stock.overwrite(COLUMNS, Tables.longs(4999, 5001, 2));

        table.publishAll(filler);

        assertThat(table.stock.rows("id", "v")).containsExactly(row(4999L, null), row(5000L, 7L));
    }

    @ParameterizedTest
    @CsvSource({"overwrite, Overwrite", "restore, Restore", "expire, version 2 has expired"})
    void rowsThatCannotBeIdentifiedFailOrAreCounted(String change, String cause) {
        create("flat", 2, 4);
        FillPart part = table.byAddress(VALUE, table.addresses(), ids(4, 8), id -> id);
        switch (change) {
            // This release of Lance gives the new fragments the old ids and sizes.
            case "overwrite" -> table.stock.withMaxRowsPerFile(4).overwrite(COLUMNS, Tables.longs(10, 18, 2));
            case "restore" -> table.stock.restore(1).append(Tables.longs(10, 14, 2));
            default -> table.stock.compact().cleanupBefore(table.stock.version());
        }
        long version = table.manifest().version();

        assertThatThrownBy(() -> table.fill(table.filler(false), part))
                .isInstanceOf(UncommittableException.class)
                .hasMessageContainingAll("4 row(s) of fragment 1", cause, "'sink.fill.lost-rows' = 'skip'");
        assertThat(table.fill(table.filler(true), part).lost()).isEqualTo(4);
        assertThat(table.manifest().version()).isEqualTo(version);
    }

    @Test
    void addressesThatNeverExistedAreLostAndTheRestIsFilled() {
        create("flat", 1, 4);
        Addresses read = new Addresses(1, Map.of(0L, 3L, 1L, 4L, 2L, 0xFFFF_FFFFL, 3L, 7L << 32, 4L, -1L));
        Filler filler = table.filler(true);

        RowCounts counts = table.fill(
                filler,
                table.byAddress(VALUE, read, ids(0, 5), id -> 7L),
                table.byAddress(VALUE, new Addresses(9, read.byId()), ids(0, 1), id -> 8L));

        assertThat(counts.lost()).isEqualTo(5);
        assertThat(table.values("v")).isEqualTo(expected(ids(0, 4), id -> id == 3 ? 7L : null));
    }

    @Test
    void anUpdatedRowIsSkippedByAddressAndFollowedByKey() {
        create("flat", 2, 3);
        FillPart byAddress = table.byAddress(VALUE, table.addresses(), ids(0, 6), id -> id);
        FillPart byKey = table.byKey("k int64", List.of(5L, 1L, 77L, 0L), id -> id);
        duringNextCommit(() -> table.stock.upsert("id", List.of(row(1L, 0L), row(3L, 0L), row(4L, 0L), row(5L, 0L))));

        RowCounts counts = table.fill(table.filler(false), byAddress, byKey);

        assertThat(table.values("v")).isEqualTo(expected(ids(0, 6), id -> id == 0 || id == 2 ? id : null));
        assertThat(table.values("k")).isEqualTo(expected(ids(0, 6), id -> id < 2 || id == 5 ? id : null));
        assertThat(counts.skipped()).isEqualTo(5);
    }

    @Test
    void aFragmentThatAnUpsertReplacesWhileAddingAColumnIsSkipped() {
        create("flat", 2, 1);
        FillPart part = table.byAddress(VALUE, table.addresses(), ids(0, 2), id -> id);
        table.upsert(table.upserter(), table.upserts("id int64, extra int64", List.of(row(1L, 5L))));

        assertThat(table.fill(table.filler(false), part).skipped()).isEqualTo(1);
        assertThat(table.values("v")).isEqualTo(expected(ids(0, 2), id -> id == 0 ? id : null));
    }

    @Test
    void rowsAreFollowedAcrossChangesOfLayoutAndDroppedFiles() {
        create("flat", 2, 3);
        FillPart first = table.byAddress(VALUE, table.addresses(), ids(0, 2), id -> id);
        table.other.group("auto");
        FillPart second = table.byAddress(VALUE, table.addresses(), ids(2, 6), id -> id);
        table.other.ungroup();
        Tables.addMultiple(table.other, "copy", 1);
        table.other.dropColumns(List.of("id", "c1"));

        table.fill(table.filler(false), first, second);

        assertThat(byId(table.stock.rows("copy", "v"))).isEqualTo(expected(ids(0, 6), id -> id));
    }

    @Test
    void aRestoreToAVersionWhoseStagedValuesAreUsedUpFallsUnderTheRule() {
        create("flat", 1, 10_000);
        Addresses read = table.addresses();
        Filler filler = table.filler(false);
        table.fill(filler, table.byAddress(VALUE, read, ids(0, 5000), id -> id));
        table.fill(filler, table.byAddress(VALUE, read, ids(5000, 5001), id -> id));
        table.publishAll(filler);
        table.other.restore(3);

        assertThatThrownBy(() -> table.publishAll(table.filler(false)))
                .isInstanceOf(UncommittableException.class)
                .hasMessageContaining("restore");
        table.publishAll(table.filler(true));
        assertThat(table.manifest().config()).doesNotContainKey(StagedFills.CONFIG_KEY);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void matchesAModelWhileRealLanceChangesTheTable(boolean keyed) {
        long seed = Long.getLong("seed", System.nanoTime());
        Random random = new Random(seed);
        create("flat", 2, 4200);
        Map<Long, Object> model = new HashMap<>();
        Addresses read = table.addresses();
        Filler filler = table.filler(false);
        long staged = 0;
        for (long step = 1; step <= Long.getLong("steps", 16); step++) {
            List<Long> ids = new ArrayList<>(read.byId().keySet());
            Collections.shuffle(ids, random);
            List<Long> some = ids.subList(0, step == 1 ? 4000 : 200);
            long salt = step;
            some.forEach(id -> model.put(id, value(id, salt)));
            FillPart part = keyed
                    ? table.byKey(VALUE, some, id -> value(id, salt))
                    : table.byAddress(VALUE, read, some, id -> value(id, salt));
            Runnable otherWriter = () -> changeAtRandom(random, salt);
            if (random.nextBoolean()) {
                duringNextCommit(otherWriter);
            } else {
                otherWriter.run();
            }
            staged += table.fill(filler, part).staged();
            read = random.nextInt(4) == 0 ? table.addresses() : read;
            filler = random.nextInt(4) == 0 ? table.filler(false) : filler;
        }
        table.publishAll(filler);

        assertThat(staged).as("seed %d", seed).isPositive();
        Map<Long, Object> values = byId(table.stock.rows("id", "v"));
        assertThat(values).as("seed %d", seed).isEqualTo(expected(List.copyOf(values.keySet()), model::get));
    }

    private static Object value(long id, long salt) {
        return (id + salt) % 9 == 0 ? null : id * 1000 + salt;
    }

    private void changeAtRandom(Random random, long step) {
        switch (random.nextInt(4)) {
            case 0 -> table.stock.compact();
            case 1 -> table.stock.delete("id % 37 = " + random.nextInt(37));
            case 2 -> append(step * 10_000, step * 10_000 + 50);
            default -> {}
        }
    }
}
