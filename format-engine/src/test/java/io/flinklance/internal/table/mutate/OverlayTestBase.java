package io.flinklance.internal.table.mutate;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.connector.model.RowCounts;
import io.flinklance.internal.table.mutate.fill.FillPart;
import io.flinklance.table.ChangedRows;
import io.flinklance.table.TableChanges;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Tables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** A grouped table, and beside it what its column {@code c1} should hold. */
public abstract class OverlayTestBase extends MutationTestBase {
    protected static final String C1 = "c1 int64";
    protected static final String GROUPS = "a:id;b:c1";

    protected final Map<Long, Object> model = new HashMap<>();
    private long fills;

    @Override
    protected void create(String layout, int fragments, int rowsEach) {
        super.create(layout, fragments, rowsEach);
        model.putAll(table.values("c1"));
    }

    /** Gives rows values that no earlier call has given. */
    protected RowCounts set(Long... ids) {
        return set(List.of(ids));
    }

    protected RowCounts set(List<Long> ids) {
        return table.fill(table.filler(false), newValues(ids));
    }

    protected FillPart newValues(List<Long> ids) {
        long base = -1_000_000 * ++fills;
        ids.forEach(id -> model.put(id, base - id));
        return table.byAddress(C1, table.addresses(), ids, id -> base - id);
    }

    protected void delete(Long... ids) {
        table.delete(List.of(ids));
        List.of(ids).forEach(model::remove);
    }

    protected void assertModel() {
        assertThat(table.values("c1")).isEqualTo(model);
    }

    /** Makes the table flat, and has real Lance read every column. */
    protected void assertLanceAgrees() {
        List<List<Object>> ours = Tables.rows(table.other.latest());
        table.other.ungroup();
        ArrowAssert.assertSameRows(table.stock.exactRows(), ours);
    }

    /** The changed rows of these versions and all later ones. */
    protected List<List<Object>> changesFrom(long version) {
        List<List<Object>> rows = new ArrayList<>();
        try (TableChanges changes =
                table.other.changes(version, table.manifest().version())) {
            for (ChangedRows changed = changes.next(); changed != null; changed = changes.next()) {
                rows.addAll(ArrowAssert.rows(changed.rows()));
            }
        }
        return rows;
    }

    protected static List<Long> scattered(Random random, int count, int rows) {
        return random.longs(0, rows).distinct().limit(count).boxed().toList();
    }
}
