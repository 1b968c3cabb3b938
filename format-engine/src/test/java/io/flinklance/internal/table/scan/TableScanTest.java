package io.flinklance.internal.table.scan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.expr.RowPredicate;
import io.flinklance.internal.expr.RowPredicate.ColumnComparison;
import io.flinklance.internal.expr.RowPredicate.Relation;
import io.flinklance.internal.store.Request;
import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.FailingStore;
import io.flinklance.testing.RowEdits;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableScanTest {
    private static final String COLUMNS = Tables.longColumns(3);

    @TempDir
    Path directory;

    private FailingStore store;
    private TableHandle table;

    @BeforeEach
    void open() {
        store = FailingStore.over(directory);
        table = Tables.handle(store);
    }

    @AfterEach
    void close() {
        table.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"flat", "a:id;b:c1,c2"})
    void aLimitCountsTheLiveRowsThatPassAPredicateOnAnotherColumn(String groups) {
        Tables.create(table, groups, COLUMNS, Tables.longs(0, 3, 3));
        Tables.append(table, COLUMNS, Tables.longs(3, 6, 3));
        Tables.append(table, COLUMNS, Tables.longs(6, 9, 3));
        RowEdits.delete(table, id -> id == 4);
        ScanSpec spec = spec("id").withPredicate(new ColumnComparison("c2", Relation.GREATER, 2002L));

        assertThat(rows(spec)).containsExactly(List.of(3L), List.of(5L), List.of(6L), List.of(7L), List.of(8L));
        assertThat(rows(spec.withLimit(3))).containsExactly(List.of(3L), List.of(5L), List.of(6L));
        assertThat(rows(spec.withLimit(0))).isEmpty();
    }

    @Test
    void onlyColumnsOfUnknownWidthBeginWithASmallBatch() {
        Tables.append(
                table,
                "id int64, text string",
                LongStream.range(0, 2_048)
                        .mapToObj(id -> List.<Object>of(id, "row " + id))
                        .toList());

        try (RowBatches numbers = table.latest().scan(List.of("id"));
                RowBatches both = table.latest().scan()) {
            assertThat(numbers.next().getRowCount()).isEqualTo(2_048);
            assertThat(both.next().getRowCount()).isEqualTo(128);
        }
    }

    @Test
    void aLimitFetchesNothingBeyondItsRows() {
        Random random = new Random(1);
        List<List<Long>> rows = LongStream.range(0, 200_000)
                .mapToObj(id -> List.of(id, random.nextLong()))
                .toList();
        Tables.append(table, "id int64, noise int64", rows);
        Tables.append(table, "id int64, noise int64", rows.subList(5, 6));
        RowEdits.delete(table, id -> id == 1);
        store.reset();

        assertThat(rows(spec("id", "noise").withLimit(2))).isEqualTo(List.of(rows.get(0), rows.get(2)));
        assertThat(store.keys(Request.Kind.GET, "data/")).hasSize(1);
        assertThat(store.bytesRead("data/")).isLessThan(200_000 * Long.BYTES / 20);
    }

    @Test
    void aPredicateSelectsTheRowsThatLanceDoes() {
        Tables.append(
                table,
                "id int64, tag dict:string:int16:false, d double",
                LongStream.range(0, 20_000)
                        .mapToObj(id -> ArrowAssert.row(
                                id, id % 5 == 0 ? null : "t" + id % 7, id % 11 == 0 ? Double.NaN : id % 3 - 1.0))
                        .toList());
        RowPredicate predicate = new RowPredicate.And(List.of(
                new ColumnComparison("d", Relation.GREATER, 0.5),
                new RowPredicate.Or(List.of(
                        new ColumnComparison("tag", Relation.EQUAL.negated(), "t3"),
                        new ColumnComparison("id", Relation.LESS, 100L)))));

        assertThat(rows(spec("id").withPredicate(predicate)))
                .isNotEmpty()
                .isEqualTo(StockLance.at(directory).query("d > 0.5 AND (tag <> 't3' OR id < 100)", "id"));
    }

    @Test
    void aPredicateThatDoesNotFitTheTableIsRefused() {
        Tables.append(table, COLUMNS, Tables.longs(0, 3, 3));

        assertThatThrownBy(() -> rows(spec("id").withPredicate(new RowPredicate.IsNull("absent", true))))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessageContaining("absent");
        assertThatThrownBy(() -> rows(spec("id").withPredicate(new ColumnComparison("c1", Relation.EQUAL, true))))
                .isInstanceOf(SchemaMismatchException.class)
                .hasNoSuppressedExceptions();
    }

    private ScanSpec spec(String... columns) {
        Manifest latest = table.context().latest();
        return ScanSpec.of(latest, latest.schema().select(List.of(columns)));
    }

    private List<List<Object>> rows(ScanSpec spec) {
        try (TableScan scan = new TableScan(table.context(), spec)) {
            return ArrowAssert.rows(scan);
        }
    }
}
