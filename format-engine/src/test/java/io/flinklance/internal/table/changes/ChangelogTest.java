package io.flinklance.internal.table.changes;

import static io.flinklance.internal.table.changes.Follower.request;
import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.SchemaMismatchException;
import io.flinklance.UnsupportedFeatureException;
import io.flinklance.VersionNotFoundException;
import io.flinklance.internal.connector.model.ChangeMode;
import io.flinklance.internal.connector.model.ChangeRequest;
import io.flinklance.internal.connector.model.ColumnChoice;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.lineage.FragmentDiff;
import io.flinklance.internal.table.lineage.Transition;
import io.flinklance.internal.table.manifest.DataFile;
import io.flinklance.internal.table.manifest.DeletionFile;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.internal.table.manifest.FragmentSet;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.manifest.RowIdCodec;
import io.flinklance.table.ChangeKind;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Replay;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChangelogTest {
    private static final String COLUMNS = "id int64, v int64";
    private static final List<String> KEY = List.of("id");
    private static final List<String> NO_KEY = List.of();

    @TempDir
    Path directory;

    private TableHandle table;

    @BeforeEach
    void open() {
        table = Tables.handle(directory);
    }

    @AfterEach
    void close() {
        table.close();
    }

    private void create() {
        Tables.append(table, COLUMNS, List.of(row(1L, 10L), row(2L, 20L), row(3L, 30L)));
    }

    private List<String> changes(ChangeMode mode, List<String> key) {
        return Follower.from(table, 2, request(mode, key, "id", "v")).texts();
    }

    @Test
    void aMovedRowIsAnUpdateOnlyWhereSomethingIdentifiesIt() {
        create();
        RowEdits.replace(table, id -> true, List.of(row(1L, 10L), row(2L, 21L), row(4L, 40L)));

        assertThat(changes(ChangeMode.FULL, KEY)).containsExactly("-U[2, 20]", "-D[3, 30]", "+U[2, 21]", "+I[4, 40]");
        assertThat(changes(ChangeMode.FULL, NO_KEY))
                .containsExactly("-D[1, 10]", "-D[2, 20]", "-D[3, 30]", "+I[1, 10]", "+I[2, 21]", "+I[4, 40]");
    }

    @Test
    void columnsThatFollowTheSchemaMustComeToHaveTheKey() {
        create();
        Tables.addMultiple(table, "late", 2);
        Function<String, Follower> keyedBy = key -> Follower.from(
                table,
                1,
                new ChangeRequest(new ColumnChoice.Evolving(), ChangeMode.FULL, List.of(key), false, 1 << 20));

        assertThat(keyedBy.apply("late").texts()).contains("+I[3, 30]", "+I[3, 30, 6]");
        assertThatThrownBy(() -> keyedBy.apply("idd"))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessageContainingAll("primary key [idd]", "[id, v, late]");
    }

    @Test
    void aRepeatedKeyIsMatchedOnce() {
        Tables.append(table, COLUMNS, List.of(row(1L, 10L), row(1L, 10L)));
        RowEdits.replace(table, id -> true, List.of(row(1L, 10L), row(1L, 10L), row(1L, 10L)));

        assertThat(changes(ChangeMode.FULL, KEY)).containsExactly("-D[1, 10]", "+I[1, 10]", "+I[1, 10]");
    }

    @Test
    void aFillUpdatesTheLiveRowsWhoseValuesDiffer() {
        create();
        RowEdits.delete(table, id -> id == 3);
        RowEdits.fill(table, "v", row -> row.get(0).equals(1L) ? 10L : null);

        assertThat(changes(ChangeMode.FULL, NO_KEY)).containsExactly("-D[3, 30]", "-U[2, 20]", "+U[2, null]");
    }

    @Test
    void keysThatSwapInPlaceAreAllRetractedFirst() {
        create();
        RowEdits.fill(table, "id", row -> 4 - (Long) row.get(0));

        assertThat(changes(ChangeMode.FULL, KEY)).containsExactly("-D[1, 10]", "-D[3, 30]", "+I[3, 10]", "+I[1, 30]");
    }

    static Stream<Arguments> operations() {
        Map<String, Consumer<StockLance>> operations = new LinkedHashMap<>();
        operations.put("Delete", stock -> stock.delete("id = 2"));
        operations.put("Update", stock -> stock.upsert("id", List.of(row(2L, 21L), row(4L, 40L))));
        operations.put("Overwrite", stock -> stock.overwrite(COLUMNS, List.of(row(9L, 90L))));
        operations.put("Restore", stock -> stock.restore(1));
        return operations.entrySet().stream()
                .flatMap(operation -> Stream.of(false, true)
                        .map(stable -> Arguments.of(operation.getKey(), stable, operation.getValue())));
    }

    @ParameterizedTest(name = "{0}, stable row ids: {1}")
    @MethodSource("operations")
    void eachModeEmitsPassesOverOrRefusesAnOperationOfStockLance(
            String name, boolean stable, Consumer<StockLance> operation) {
        StockLance stock = stable ? StockLance.at(directory).withStableRowIds() : StockLance.at(directory);
        operation.accept(stock.create(COLUMNS, List.of(row(1L, 10L))).append(List.of(row(2L, 20L))));

        assertThatThrownBy(() -> changes(ChangeMode.APPEND, NO_KEY))
                .isInstanceOf(UnsupportedFeatureException.class)
                .hasMessageContainingAll("Version 3", name, "'full'", "'append-ignore-changes'");
        Replay replay = new Replay(true);
        Follower.from(table, 1, request(ChangeMode.FULL, NO_KEY, "id", "v"))
                .events()
                .forEach(event -> replay.apply(event.kind(), event.row()));
        assertThat(replay.rows()).isEqualTo(Replay.counted(stock.rows()));
        List<String> inserted = switch (name) {
            case "Update" ->
                stable ? List.of("+I[2, 20]", "+I[4, 40]") : List.of("+I[2, 20]", "+I[2, 21]", "+I[4, 40]");
            case "Overwrite" -> List.of("+I[2, 20]", "+I[9, 90]");
            default -> List.of("+I[2, 20]");
        };
        assertThat(changes(ChangeMode.APPEND_IGNORE_CHANGES, NO_KEY)).containsExactlyInAnyOrderElementsOf(inserted);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void stockCompactionEmitsNothingWithinAPollOrAcrossPolls(boolean stable) {
        StockLance stock = stable ? StockLance.at(directory).withStableRowIds() : StockLance.at(directory);
        stock.create(COLUMNS, List.of(row(1L, 10L)));
        Follower follower = Follower.from(table, 2, request(ChangeMode.APPEND, NO_KEY, "id"));

        stock.append(List.of(row(2L, 20L))).compact().append(List.of(row(3L, 30L)));
        assertThat(follower.texts()).containsExactly("+I[2]", "+I[3]");
        stock.compact();
        assertThat(follower.texts()).isEmpty();
        stock.append(List.of(row(4L, 40L)));
        assertThat(follower.texts()).containsExactly("+I[4]");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReaderBehindCompactionAndCleanupGetsExactRowsOrAClearFailure(boolean stable) {
        StockLance stock = stable ? StockLance.at(directory).withStableRowIds() : StockLance.at(directory);
        stock.create(COLUMNS, List.of(row(1L, 10L)))
                .tag("base", 1)
                .append(List.of(row(2L, 20L)))
                .compact();
        stock.cleanupBefore(stock.version());

        if (stable) {
            Stream.of(ChangeMode.values())
                    .forEach(mode -> assertThat(changes(mode, NO_KEY)).containsExactly("+I[2, 20]"));
        } else {
            assertThat(changes(ChangeMode.FULL, NO_KEY)).containsExactly("-D[1, 10]", "+I[1, 10]", "+I[2, 20]");
            assertThatThrownBy(() -> changes(ChangeMode.APPEND, NO_KEY)).hasMessageContaining("Versions 2 to 4");
            assertThatThrownBy(() -> changes(ChangeMode.APPEND_IGNORE_CHANGES, NO_KEY))
                    .hasMessageContainingAll("Versions 2 to 4", "compacted");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void stockIndexingEmitsNothingAndAMergeOfColumnsCountsOnlyWhereTheyAreRead(boolean stable) {
        StockLance stock = stable ? StockLance.at(directory).withStableRowIds() : StockLance.at(directory);
        stock.create("id int64, v int64, other int64", List.of(row(1L, 10L, 0L), row(2L, 20L, 0L)))
                .createIndex("id")
                .update(List.of("id", "v"), List.of(row(2L, 21L)));

        for (ChangeMode mode : ChangeMode.values()) {
            assertThat(Follower.from(table, 2, request(mode, NO_KEY, "id", "other"))
                            .texts())
                    .isEmpty();
        }
        assertThat(changes(ChangeMode.FULL, NO_KEY)).containsExactly("-U[2, 20]", "+U[2, 21]");
        assertThat(changes(ChangeMode.APPEND_IGNORE_CHANGES, NO_KEY)).isEmpty();
        assertThatThrownBy(() -> changes(ChangeMode.APPEND, NO_KEY)).hasMessageContaining("Version 3");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsThatAStockRestoreBringsBackAreOldOnlyByTheirStableIds(boolean stable) {
        StockLance stock = stable ? StockLance.at(directory).withStableRowIds() : StockLance.at(directory);
        stock.create(COLUMNS, List.of(row(1L, 10L), row(2L, 20L)))
                .append(List.of(row(3L, 30L)))
                .restore(1)
                .delete("id = 1")
                .append(List.of(row(4L, 40L)))
                .restore(2)
                .append(List.of(row(5L, 50L)));

        Replay replay = new Replay(false);
        Follower.from(table, 1, request(ChangeMode.FULL, NO_KEY, "id", "v"))
                .events()
                .forEach(event -> replay.apply(event.kind(), event.row()));
        assertThat(replay.rows()).isEqualTo(Replay.counted(stock.rows()));
        assertThat(changes(ChangeMode.APPEND_IGNORE_CHANGES, NO_KEY))
                .isEqualTo(
                        stable
                                ? List.of("+I[3, 30]", "+I[4, 40]", "+I[5, 50]")
                                : List.of("+I[3, 30]", "+I[4, 40]", "+I[1, 10]", "+I[3, 30]", "+I[5, 50]"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowsThatReuseStableIdsAfterARestoreInAGapAreStillNew(boolean compacted) {
        StockLance stock = StockLance.at(directory).withStableRowIds();
        stock.create(COLUMNS, List.of(row(1L, 10L)))
                .append(List.of(row(2L, 20L), row(3L, 30L)))
                .tag("read", 2)
                .restore(1)
                .upsert("id", List.of(row(1L, 11L), row(4L, 40L)))
                .append(List.of(row(5L, 50L), row(6L, 60L)));
        if (compacted) {
            stock.compact();
        }
        stock.cleanupBefore(stock.version());

        assertThat(Follower.from(table, 3, request(ChangeMode.APPEND_IGNORE_CHANGES, NO_KEY, "id"))
                        .texts())
                .containsExactly("+I[4]", "+I[5]", "+I[6]");
    }

    @Test
    void aGapWhoseNewRowsHaveLowerIdsThanOldOnesIsRefused() {
        StockLance stock = StockLance.at(directory).withStableRowIds();
        stock.create(COLUMNS, List.of(row(1L, 10L), row(2L, 20L)));
        Tables.commit(table, draft -> draft.setConfig("expires", "true"));
        Tables.commit(table, draft -> {
            Fragment old = draft.base().fragments().first();
            draft.removeFragment(old.id());
            draft.addFragment(old.withLineage(RowIdCodec.of(new long[] {0, 1}, new long[] {2, 1}, new long[] {2, 2})));
        });
        RowEdits.expire(table, 2);

        assertThatThrownBy(() -> changes(ChangeMode.APPEND_IGNORE_CHANGES, NO_KEY))
                .hasMessageContainingAll("Versions 2 to 3", "row ids again", "'full'");
    }

    @Test
    void aRewriteThatLosesRowsIsNotTakenForCompaction() {
        create();
        create();
        RowEdits.compact(table);
        Manifest compacted = table.context().latest();
        Manifest before = table.context().manifest(compacted.version() - 1);
        Fragment shorter =
                compacted.fragments().first().withDeletion(new DeletionFile(true, 1, 1, 1, DataFile.NO_BASE));
        Manifest faulty = new Manifest(
                compacted.header(),
                compacted.schema(),
                FragmentSet.of(List.of(shorter)),
                List.of(),
                null,
                compacted.inlineTransaction());

        assertThat(FragmentDiff.of(new Transition(table.context(), before, compacted)).removed)
                .isEmpty();
        assertThat(FragmentDiff.of(new Transition(table.context(), before, faulty)).removed)
                .hasSize(2);
    }

    @Test
    void aStartWhosePredecessorHasExpiredNamesTheVersionsThatExist() {
        IntStream.range(0, 4).forEach(i -> create());
        RowEdits.expire(table, 1, 2);

        assertThatThrownBy(() -> table.changes(3, 4))
                .isInstanceOf(VersionNotFoundException.class)
                .hasMessageContainingAll("Version 2", "has expired", "versions 3 to 4", "full scan");
    }

    @Test
    void anOpenRangeGoesOnAfterItHasCaughtUp() {
        create();
        try (TableChanges changes = table.changes(2, Long.MAX_VALUE)) {
            assertThat(changes.next()).isNull();
            RowEdits.delete(table, id -> id != 2);

            ChangedRows deleted = changes.next();
            assertThat(deleted.version()).isEqualTo(2);
            assertThat(deleted.kinds()).containsExactly(ChangeKind.DELETE, ChangeKind.DELETE);
            assertThat(ArrowAssert.rows(deleted.rows())).containsExactly(row(1L, 10L), row(3L, 30L));
            assertThat(changes.next()).isNull();
            assertThat(changes.isFinished()).isFalse();
        }
    }

    @Test
    void nestedValuesAreComparedExactly() {
        String columns = "id int64, s struct<a double, tags list<string>>, e fixed_size_list:float:2";
        List<Object> plain = row(0.0, List.of("a", "b"));
        List<Object> vector = row(1f, 2f);
        Tables.append(
                table,
                columns,
                LongStream.range(0, 6).mapToObj(id -> row(id, plain, vector)).toList());
        RowEdits.replace(
                table,
                id -> true,
                List.of(
                        row(0L, plain, vector),
                        row(1L, row(-0.0, List.of("a", "b")), vector),
                        row(2L, row(0.0, List.of("ab", "")), vector),
                        row(3L, null, vector),
                        row(4L, plain, row(1f, 3f)),
                        row(5L, plain, vector)));

        assertThat(Follower.from(table, 2, request(ChangeMode.FULL, KEY, "id", "s", "e"))
                        .events())
                .extracting(event -> event.kind() + event.row().get(0))
                .containsExactly("-U1", "-U2", "-U3", "-U4", "+U1", "+U2", "+U3", "+U4");
    }
}
