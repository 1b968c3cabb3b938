package io.flinklance.internal.table.mutate.upsert;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.Tables;
import java.util.List;
import java.util.Random;

/** Rows with random keys, for tables with stable row ids. */
final class RandomUpserts {
    static final String COLUMNS = "id int64, c1 int64";

    private RandomUpserts() {}

    /** @param groups a column-groups setting, or "flat" */
    static void create(TableHandle table, String groups, String columns, List<List<Object>> rows) {
        TableOptions options = TableOptions.defaults().withStableRowIds();
        Tables.write(
                table,
                RowWrites.Intent.CREATE,
                groups.equals("flat") ? options : options.withColumnGroups(groups),
                columns,
                rows);
    }

    /** Rows with distinct keys below the bound. */
    static List<List<Object>> rows(Random random, int count, long keys) {
        long value = random.nextInt(1000);
        return random.longs(0, keys)
                .distinct()
                .limit(count)
                .mapToObj(key -> List.<Object>of(key, key + value))
                .toList();
    }

    static long lineageBytes(Manifest manifest) {
        return manifest.fragments().stream()
                .mapToLong(fragment -> fragment.lineage().sizeInBytes())
                .sum();
    }
}
