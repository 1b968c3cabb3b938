package io.flinklance.testing;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.commit.Draft;
import io.flinklance.internal.table.mutate.MutatedTable;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.maintenance.Progress;
import io.flinklance.maintenance.Retention;
import io.flinklance.table.TableOptions;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One write of each kind, to be made in order on {@link FrozenSample#POSITIONS_1}. None may change its revision. */
public final class RevisionOneWrites {
    private static final String COLUMNS = Tables.longColumns(3);

    private RevisionOneWrites() {}

    /** Returns them by name. */
    public static Map<String, Runnable> on(TableHandle table, Path path) {
        Map<String, Runnable> writes = new LinkedHashMap<>();
        writes.put("append and first fill", () -> prepareStaging(table, path));
        writes.put("delete", () -> RowEdits.delete(table, id -> id == 11));
        writes.put(
                "upsert",
                mutating(
                        table,
                        path,
                        rows -> rows.upsert(rows.upserter(), rows.upserts(COLUMNS, Tables.longs(12, 15, 3)))));
        writes.put(
                "staged fill",
                mutating(
                        table,
                        path,
                        rows -> rows.fill(
                                rows.filler(false), rows.byKey("c1 int64", List.of(1500L, 12_500L), id -> 7L))));
        writes.put("publication of the fill", mutating(table, path, rows -> rows.publishAll(rows.filler(false))));
        writes.put("dense fill", () -> RowEdits.fill(table, "c2", row -> row.get(0)));
        writes.put("computed column", () -> Tables.addMultiple(table, "twice", 2));
        writes.put("rename", () -> table.renameColumn("twice", "double"));
        writes.put("fold", () -> Tables.commit(table, Draft::fold));
        writes.put("group", () -> table.group("c:c1,c2"));
        writes.put("ungroup of one group", () -> table.ungroup("c"));
        writes.put("drop", () -> table.dropColumns(List.of("double")));
        writes.put("compaction", () -> RowEdits.compact(table));
        writes.put(
                "overwrite",
                () -> Tables.write(
                        table, RowWrites.Intent.OVERWRITE, TableOptions.defaults(), COLUMNS, Tables.longs(0, 4, 3)));
        writes.put("restore", () -> table.restore(9));
        writes.put("expiry", () -> table.maintenance().expire(Retention.of(3, null), false, Progress.NONE));
        return writes;
    }

    /**
     * Appends the ids 10,000 to 14,999, and fills a fifth of c1 with the values that it has. Revision 1 then stages a few
     * more values, since the fragment is large and they would not grow its file much.
     */
    public static void prepareStaging(TableHandle table, Path path) {
        Tables.append(table, COLUMNS, Tables.longs(10_000, 15_000, 3));
        mutating(
                        table,
                        path,
                        rows -> rows.fill(
                                rows.filler(false),
                                rows.byKey("c1 int64", MutatedTable.ids(10_000, 11_000), id -> id + 1000)))
                .run();
    }

    private static Runnable mutating(TableHandle table, Path path, Consumer<MutatedTable> change) {
        return () -> {
            try (MutatedTable rows =
                    new MutatedTable(path.getParent(), table.context().limits())) {
                change.accept(rows);
            }
        };
    }
}
