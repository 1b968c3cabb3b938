package io.flinklance.internal.table.mutate;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.table.maintenance.compact.CompactionPlanner;
import io.flinklance.internal.table.maintenance.compact.Compactor;
import io.flinklance.internal.table.mutate.fill.FillPart;
import io.flinklance.maintenance.CompactionOptions;
import io.flinklance.maintenance.Progress;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Whatever reads a table of short strings followed by long, compressible ones holds a few batches of it at most. */
class SkewedValuesTest extends MutationTestBase {
    private static final int SHORT_ROWS = 1500;
    private static final int ROWS = SHORT_ROWS + 96;
    private static final long MOST_BYTES = 72 << 20;
    private static final List<Long> ALL = MutatedTable.ids(0, ROWS);

    private BufferAllocator counted;

    @BeforeEach
    void count() {
        counted = table.allocator.newChildAllocator("counted", 0, Long.MAX_VALUE);
    }

    @AfterEach
    void checkPeak() {
        assertThat(counted.getPeakMemoryAllocation()).isLessThan(MOST_BYTES);
        counted.close();
    }

    @Test
    void compactionAndTheChangesOfScatteredDeletes() {
        create(SkewedValuesTest::skewed);
        table.delete(ids(id -> id % 3 == 0));
        assertChanges(ids(id -> id % 3 == 0).stream()
                .map(id -> "DELETE " + id + " " + skewed(id).hashCode())
                .toList());

        new Compactor(table.other.context(), FileWriteOptions::defaults, counted)
                .run(CompactionPlanner.thorough(CompactionOptions.defaults()), Progress.NONE);

        assertThat(table.manifest().fragments().first().deletedRows()).isZero();
        assertValues(ids(id -> id % 3 != 0), SkewedValuesTest::skewed);
    }

    @Test
    void aFillOverSkewedValuesAndItsChanges() {
        create(SkewedValuesTest::skewed);
        List<Long> filled = ids(id -> id % 10 == 0);

        fill(table.byAddress("s string", table.addresses(), filled, id -> "new"));

        assertValues(ALL, id -> id % 10 == 0 ? "new" : skewed(id));
        assertChanges(updates(filled, SkewedValuesTest::skewed, id -> "new"));
    }

    @Test
    void aFillWithSkewedValuesAndItsChanges() {
        create(id -> "old");
        List<Long> filled = ids(id -> id > 0);

        fill(table.byAddress("s string", table.addresses(), filled, SkewedValuesTest::skewed));

        assertValues(ALL, id -> id == 0 ? "old" : skewed(id));
        assertChanges(updates(filled, id -> "old", SkewedValuesTest::skewed));
    }

    private void create(LongFunction<String> value) {
        Tables.append(
                table.other,
                "id int64, s string",
                ALL.stream().map(id -> row(id, value.apply(id))).toList());
    }

    private void fill(FillPart part) {
        table.fill(table.filler(false, counted), part);
        table.publishAll(table.filler(false, counted));
    }

    private void assertValues(List<Long> ids, LongFunction<String> value) {
        ArrowAssert.assertSameRows(
                Tables.rows(table.other.latest(), "id", "s"),
                ids.stream().map(id -> row(id, value.apply(id))).toList());
    }

    private static List<String> updates(List<Long> ids, LongFunction<String> before, LongFunction<String> after) {
        List<String> changes = new ArrayList<>();
        for (long id : ids) {
            changes.add("UPDATE_BEFORE " + id + " " + before.apply(id).hashCode());
            changes.add("UPDATE_AFTER " + id + " " + after.apply(id).hashCode());
        }
        return changes;
    }

    private void assertChanges(List<String> expected) {
        List<String> seen = new ArrayList<>();
        try (TableChanges changes = table.other.changes(2, table.manifest().version())) {
            for (ChangedRows some = changes.next(); some != null; some = changes.next()) {
                assertThat(some.rows().getVector(0).getAllocator().getPeakMemoryAllocation())
                        .isLessThan(MOST_BYTES);
                List<List<Object>> rows = ArrowAssert.rows(some.rows());
                for (int i = 0; i < rows.size(); i++) {
                    seen.add(some.kinds().get(i) + " " + rows.get(i).get(0) + " "
                            + rows.get(i).get(1).hashCode());
                }
            }
        }
        assertThat(seen).isEqualTo(expected);
    }

    private static List<Long> ids(LongPredicate wanted) {
        return ALL.stream().filter(wanted::test).toList();
    }

    private static String skewed(long id) {
        return String.format("%7d ", id).repeat(id < SHORT_ROWS ? 1 : 1 << 17);
    }
}
