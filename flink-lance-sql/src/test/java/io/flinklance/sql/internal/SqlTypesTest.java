package io.flinklance.sql.internal;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.FullSuite;
import io.flinklance.testing.LocalFlink;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The type mapping under Flink's planner and generated code, which in batch mode reuse objects. */
@FullSuite
class SqlTypesTest {
    @RegisterExtension
    static final MiniClusterExtension FLINK = LocalFlink.extension(2);

    @TempDir
    Path warehouse;

    private TableEnvironment flink;

    @BeforeEach
    void openCatalog() {
        flink = TableEnvironment.create(EnvironmentSettings.inBatchMode());
        flink.getConfig().set("table.exec.resource.default-parallelism", "1").setLocalTimeZone(ZoneId.of("Asia/Tokyo"));
        sql("CREATE CATALOG c WITH ('type' = 'lance', 'warehouse' = '" + warehouse + "')");
        sql("USE CATALOG c");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "temporal",
                "integers",
                "floats",
                "binary",
                "all-null",
                "json",
                "odd-names",
                "lists",
                "nested-nulls",
                "vectors-narrow",
                "maps",
                "dictionary-type"
            })
    void aTableOfLancesSortedIntoItselfHoldsEachValueTwice(String kind) {
        Corpus.Case source = Corpus.get("types-" + kind + "-2.2");
        Path table = source.copyTo(warehouse);

        sql("INSERT INTO `" + source.name() + "` SELECT * FROM `" + source.name() + "` ORDER BY id");

        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot expected = source.expected(source.latestVersion(), allocator);
                VectorSchemaRoot judged = StockLance.at(table).read(allocator)) {
            List<List<Object>> twice = new ArrayList<>(ArrowAssert.rows(expected));
            twice.addAll(ArrowAssert.rows(expected));
            ArrowAssert.assertSameRows(ArrowAssert.rows(judged), twice);
        }
    }

    @Test
    void aDecimalThatFlinkCannotHoldFailsOnlyTheQueriesThatUseIt() {
        Corpus.get("types-decimals-2.2").copyTo(warehouse);
        String from = " FROM `types-decimals-2.2`";

        assertThat(sql("SELECT id, decimal128_5_2" + from + " WHERE id = 0")).hasSize(1);
        assertThatThrownBy(() -> sql("SELECT decimal256_40_5" + from))
                .hasStackTraceContaining("'decimal256_40_5' is decimal:256:40:5");
    }

    @Test
    void expressionsAndAggregatesSeeEachRowsOwnValues() {
        StockLance.at(warehouse.resolve("t.lance"))
                .create(
                        Schemas.parse("id int32, v fixed_size_list:float:2, m map<string, int32>")
                                .toArrow(),
                        List.of(
                                row(1, row(1f, 2f), row(Map.entry("k", 10))),
                                row(2, row(3f, 4f), row(Map.entry("k", 20))),
                                row(3, row(1f, 2f), row())));

        assertThat(sql("SELECT v[2], m['k'], v = ARRAY[CAST(1 AS FLOAT), CAST(2 AS FLOAT)] FROM t"))
                .containsExactly("+I[2.0, 10, true]", "+I[4.0, 20, false]", "+I[2.0, null, true]");
        assertThat(sql("SELECT v, COUNT(*) FROM t GROUP BY v"))
                .containsExactlyInAnyOrder("+I[[1.0, 2.0], 2]", "+I[[3.0, 4.0], 1]");
        assertThat(sql("SELECT ARRAY_AGG(v) FROM t")).containsExactly("+I[[[1.0, 2.0], [3.0, 4.0], [1.0, 2.0]]]");
    }

    @Test
    void aVectorOfTheWrongLengthNamesItsColumn() {
        sql("CREATE TABLE t (price DECIMAL(4, 2), embedding ARRAY<FLOAT>)"
                + " WITH ('embedding.arrow.fixed-size-list.size' = '2')");

        assertThatThrownBy(() -> sql("INSERT INTO t VALUES (1.5, ARRAY[CAST(1 AS FLOAT)])"))
                .hasStackTraceContaining("'embedding' holds vectors of length 2");
    }

    private List<String> sql(String statement) {
        return CollectionUtil.iteratorToList(flink.executeSql(statement).collect()).stream()
                .map(Row::toString)
                .toList();
    }
}
