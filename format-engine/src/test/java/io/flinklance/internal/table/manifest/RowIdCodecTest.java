package io.flinklance.internal.table.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.internal.table.overwrite.RowWrites;
import io.flinklance.table.TableOptions;
import io.flinklance.testing.StockLance;
import io.flinklance.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowIdCodecTest {
    @TempDir
    Path directory;

    /** Dense, sparse and shuffled ids each take another form of segment. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3, 200, -1})
    void lanceReadsTheIdsAndVersionsOfRewrittenRows(int step) {
        int rows = 64;
        List<Long> ids = new ArrayList<>(LongStream.range(0, rows)
                .map(i -> 7 + i * Math.abs(step))
                .boxed()
                .toList());
        if (step < 0) {
            Collections.shuffle(ids, new Random(1));
        }
        long[] rowIds = ids.stream().mapToLong(id -> id).toArray();
        long[] created = LongStream.range(0, rows).map(i -> 1 + i / 40).toArray();
        long[] updated =
                LongStream.range(0, rows).map(i -> 2 - i % 2 + i / 40 * (i % 2)).toArray();
        try (TableHandle table = Tables.handle(directory)) {
            Tables.write(
                    table,
                    RowWrites.Intent.CREATE,
                    TableOptions.defaults().withStableRowIds(),
                    "id int64",
                    Tables.longs(0, rows, 1));
            Fragment rewritten = Tables.commit(table, draft -> {
                        draft.takeRowIds(100_000);
                        draft.rewrite(
                                List.of(0L),
                                List.of(draft.fragment(0).withLineage(RowIdCodec.of(rowIds, created, updated))));
                    })
                    .manifest()
                    .fragment(1);
            assertThat(new long[][] {
                        RowIdCodec.rowIds(rewritten), RowIdCodec.createdAt(rewritten), RowIdCodec.updatedAt(rewritten)
                    })
                    .isDeepEqualTo(new long[][] {rowIds, created, updated});
        }
        List<List<Object>> read =
                StockLance.at(directory).rows("_rowid", "_row_created_at_version", "_row_last_updated_at_version");
        assertThat(IntStream.range(0, 3)
                        .mapToObj(c -> read.stream()
                                .mapToLong(row -> ((Number) row.get(c)).longValue())
                                .toArray()))
                .containsExactly(rowIds, created, updated);
    }
}
