package io.flinklance.internal.table.mutate.upsert;

import static io.flinklance.internal.table.mutate.MutatedTable.byId;
import static io.flinklance.internal.table.mutate.MutatedTable.ids;
import static io.flinklance.testing.PlainRows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.CorruptDataException;
import io.flinklance.SchemaMismatchException;
import io.flinklance.StorageException;
import io.flinklance.internal.store.Request.Kind;
import io.flinklance.internal.table.commit.Operation;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.internal.table.mutate.MutationTestBase;
import io.flinklance.internal.table.mutate.Staging;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.ipc.ScanOptions;

class UpserterTest extends MutationTestBase {
    @ParameterizedTest
    @ValueSource(strings = {"flat", "auto"})
    void theLastChangeOfEachKeyWinsInOneVersion(String layout) {
        create(layout, 2, 3);
        UpsertPart part = table.upserts(
                COLUMNS,
                List.of(row(1L, 10L), row(1L, 11L), row(7L, 70L), row(8L, 80L), row(2L, 20L)),
                List.of(row(3L), row(4L), row(5L), row(7L), row(99L)),
                List.of(row(4L, 40L), row(8L, 81L)));

        long replaced = table.upsert(table.upserter(), part, table.upserts(COLUMNS, List.of(row(2L, 21L))));

        assertThat(table.values("c1")).isEqualTo(Map.of(0L, 1000L, 1L, 11L, 2L, 21L, 4L, 40L, 8L, 81L));
        assertThat(replaced).isEqualTo(5);
        assertThat(table.manifest().version()).isEqualTo(3);
        assertThat(table.other.snapshots().latest().transaction().orElseThrow().operation())
                .isEqualTo("Update");
        assertThat(table.store.listNames(Staging.DIRECTORY)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void realLanceFindsUpsertedRowsThroughItsIndices(boolean stableRowIds) {
        (stableRowIds ? table.stock.withStableRowIds() : table.stock)
                .create(COLUMNS, Tables.longs(0, 100, 2))
                .createIndex("id")
                .createIndex("c1");

        table.upsert(table.upserter(), table.upserts(COLUMNS, List.of(row(5L, 7L), row(200L, 7L)), List.of(row(6L))));

        assertThat(table.stock.indexNames()).hasSize(2);
        assertThat(table.stock.query("c1 = 7", "id")).containsExactlyInAnyOrder(row(5L), row(200L));
        assertThat(table.stock.query("c1 = 1005", "id")).isEmpty();
        assertThat(table.stock.query("id >= 5 AND id <= 7")).containsExactlyInAnyOrder(row(5L, 7L), row(7L, 1007L));
    }

    @Test
    void anUpsertedRowKeepsItsStableIdAndCreationVersion() {
        table.stock.withStableRowIds().create(COLUMNS, Tables.longs(0, 4, 2));
        Upserter upserter = table.upserter();
        table.upsert(upserter, table.upserts(COLUMNS, List.of(row(2L, 0L))));
        duringNextCommit(() -> table.stock.compact());

        table.upsert(upserter, table.upserts(COLUMNS, List.of(row(2L, 1L)), List.of(row(9L, 0L), row(2L, 2L))));

        Map<Long, Object> rowIds = byId(table.stock.rows(
                new ScanOptions.Builder().columns(List.of("id")).withRowId(true)));
        assertThat(((Number) rowIds.get(2L)).longValue()).isEqualTo(2);
        assertThat(rowIds.values()).hasSize(5).doesNotHaveDuplicates();
        long version = table.manifest().version();
        Fragment newest = table.manifest().fragments().last();
        assertThat(RowIdCodec.createdAt(newest)).endsWith(version, 1);
        assertThat(RowIdCodec.updatedAt(newest)).containsOnly(version);
    }

    @Test
    void aRetractionAndItsNewValueKeepTheStableIdThoughWrittenApart() {
        table.stock.withStableRowIds().create(COLUMNS, Tables.longs(0, 4, 2));

        table.upsert(
                table.upserter(),
                table.upserts(COLUMNS, List.of(row(3L), row(0L), row(1L)), List.of(row(1L, 7L), row(3L, 8L))));

        Map<Long, Object> rowIds = byId(table.stock.rows(
                new ScanOptions.Builder().columns(List.of("id")).withRowId(true)));
        assertThat(rowIds)
                .hasSize(3)
                .allSatisfy(
                        (id, rowId) -> assertThat(((Number) rowId).longValue()).isEqualTo(id));
    }

    @Test
    void aCheckpointReadsNoDataOnceTheIndexIsBuilt() {
        create("flat", 20, 500);
        Upserter upserter = table.upserter();
        table.upsert(upserter, table.upserts(COLUMNS, List.of(row(1L, 0L), row(20_000L, 0L))));
        table.store.reset();

        table.upsert(upserter, table.upserts(COLUMNS, List.of(row(2L, 0L), row(20_000L, 1L))));

        assertThat(table.store.bytesRead("data/")).isZero();
        assertThat(table.store.requests(Kind.PUT, "_deletions/")).isEqualTo(2);
        assertThat(table.values("c1")).hasSize(10_001).containsEntry(20_000L, 1L);
    }

    @Test
    void followingAnotherWriterReadsOnlyItsFragment() {
        create("flat", 5, 100);
        Upserter upserter = table.upserter();
        table.upsert(upserter, table.upserts(COLUMNS, List.of(row(1L, 0L))));
        Tables.addMultiple(table.other, "twice", 2);
        UpsertPart part = table.upserts(COLUMNS, List.of(row(505L, 0L)));
        table.store.reset();
        duringNextCommit(() -> append(500, 510));

        table.upsert(upserter, part);

        assertThat(table.store.keys(Kind.GET, "data/"))
                .containsOnly(table.manifest().fragment(6).rootFiles().get(0).key());
        assertThat(table.values("c1")).hasSize(510).containsEntry(505L, 0L);
    }

    @Test
    void everyOlderCopyOfAKeyIsReplaced() {
        create("flat", 1, 3);
        append(0, 3);
        Tables.append(table.other, COLUMNS, List.of(row(null, 5L), row(null, 6L)));

        table.upsert(table.upserter(), table.upserts(COLUMNS, List.of(row(0L, 0L), row(1L, 1L), row(2L, 2L))));

        assertThat(table.stock.rows("c1")).containsExactly(row(5L), row(6L), row(0L), row(1L), row(2L));
    }

    @Test
    void aColumnThatIsNoKeyIsRefused() {
        Tables.append(table.other, COLUMNS, Collections.nCopies(1500, row(7L, 0L)));

        assertThatThrownBy(() -> table.upsert(table.upserter(), table.upserts(COLUMNS, List.of(row(0L, 0L)))))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessageContaining("id = 7");
    }

    @Test
    void aRetypedKeyIsRefused() {
        create("flat", 1, 3);
        UpsertPart removal = table.upserts(COLUMNS, List.of(row(0L)));
        table.stock.castColumn("id", "Int32");

        assertThatThrownBy(() -> table.upsert(table.upserter(), removal))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessageContainingAll("int64", "int32");
    }

    @Test
    void aDamagedKeyLogCommitsNothing() {
        create("flat", 1, 3);
        UpsertPart part = table.upserts(COLUMNS, List.of(row(0L, 0L)));
        byte[] log = table.store.get(part.keyLog());
        log[8] ^= 1;
        table.store.put(part.keyLog(), log);

        assertThatThrownBy(() -> table.upsert(table.upserter(), part))
                .isInstanceOf(CorruptDataException.class)
                .hasMessageContaining(part.keyLog());
        assertThat(table.manifest().version()).isEqualTo(1);
    }

    @Test
    void anOperationCanBeAppliedAgainAfterAnyFailedRead() {
        create("flat", 3, 4);
        Upserter upserter = table.upserter();
        for (long call = 1; table.store.faults() == call - 1; call++) {
            append(100 + call, 101 + call);
            Operation upsert = upserter.plan(
                    List.of(
                            table.upserts(COLUMNS, List.of(row(1L, call), row(5L, call))),
                            table.upserts(COLUMNS, List.of(row(100 + call)))),
                    true);
            table.store.failCall(
                    (int) call,
                    FailingStore.When.BEFORE,
                    request -> request.is(Kind.GET, "") && !request.is(Kind.GET, "_versions"));
            try {
                table.commit(upsert);
            } catch (StorageException e) {
                table.commit(upsert);
            }
            table.store.heal();
            upserter.committed();
            assertThat(table.values("c1")).hasSize(12).containsEntry(1L, call).containsEntry(5L, call);
        }
        assertThat(table.store.faults()).isGreaterThan(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void matchesAModelWhileRealLanceChangesTheTable(boolean stableRowIds) {
        long seed = Long.getLong("seed", System.nanoTime());
        Random random = new Random(seed);
        (stableRowIds ? table.stock.withStableRowIds() : table.stock).create(COLUMNS, Tables.longs(0, 60, 2));
        Upserter upserter = table.upserter();
        for (long step = 0; step < Long.getLong("steps", 25); step++) {
            List<List<Object>> puts = new ArrayList<>();
            List<List<Object>> removals = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                puts.add(row((long) random.nextInt(80), step));
                removals.add(row((long) random.nextInt(240)));
            }
            UpsertPart part = table.upserts(COLUMNS, puts.subList(0, 4), removals, puts.subList(4, 8));
            Map<Long, Object> model = new HashMap<>();
            Runnable otherWriter = () -> {
                changeAtRandom(random);
                model.putAll(byId(table.stock.rows()));
            };
            if (random.nextBoolean()) {
                duringNextCommit(otherWriter);
            } else {
                otherWriter.run();
            }

            table.upsert(upserter, part);

            model.putAll(byId(puts.subList(0, 4).stream().distinct().toList()));
            removals.forEach(removal -> model.remove((Long) removal.get(0)));
            model.putAll(byId(puts.subList(4, 8).stream().distinct().toList()));
            assertThat(byId(table.stock.rows()))
                    .as("seed %d, step %d", seed, step)
                    .isEqualTo(model);
        }
    }

    private void changeAtRandom(Random random) {
        long id = random.nextInt(80);
        switch (random.nextInt(7)) {
            case 0 -> table.stock.compact();
            case 1 -> table.stock.delete("id % 11 = " + id % 11);
            case 2 ->
                table.stock.upsert(
                        "id", ids(id, id + 9).stream().map(key -> row(key, -1L)).toList());
            case 3 -> table.stock.restore(Math.max(1, table.stock.version() - random.nextInt(4)));
            case 4 -> table.stock.overwrite(COLUMNS, Tables.longs(id, id + 60, 2));
            default -> {}
        }
    }
}
