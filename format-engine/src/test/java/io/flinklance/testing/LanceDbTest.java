package io.flinklance.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.flinklance.internal.table.api.TableHandle;
import io.flinklance.testing.LanceDb.IndexType;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LanceDbTest {
    @ParameterizedTest
    @EnumSource
    void indexesAndQueriesOurTable(LanceDb lance, @TempDir Path directory) {
        Path path = directory.resolve("t.lance");
        LanceDb.Table judged = lance.at(path);
        List<List<Object>> rows = LongStream.range(0, 300)
                .mapToObj(id -> ArrowAssert.row(id, List.of((float) id, 0f)))
                .toList();
        try (TableHandle table = Tables.handle(path)) {
            Tables.append(table, "id int64, v fixed_size_list:float:2", rows.subList(0, 200));
            judged.createIndex("id", IndexType.BTREE).createIndex("v", IndexType.IVF_FLAT);
            Tables.append(table, "id int64, v fixed_size_list:float:2", rows.subList(200, 300));
        }

        assertThat(judged.indexedRows()).containsExactly(entry("id_idx", 200L), entry("v_idx", 200L));
        assertThat(judged.atVersion(1).rows()).hasSize(200);
        assertThat(judged.query("id IN (7, 250)"))
                .containsExactlyInAnyOrderElementsOf(judged.queryWithoutIndices("id IN (7, 250)"))
                .extracting(row -> row.get(0))
                .containsExactlyInAnyOrder(7L, 250L);
        float[] between = {199.4f, 0};
        assertThat(judged.nearest("v", between, 2))
                .isEqualTo(judged.nearestWithoutIndices("v", between, 2))
                .extracting(row -> row.get(0))
                .containsExactly(199L, 200L);
    }
}
