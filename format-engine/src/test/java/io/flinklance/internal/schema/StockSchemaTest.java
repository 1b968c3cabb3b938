package io.flinklance.internal.schema;

import static io.flinklance.testing.ArrowAssert.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.table.TableContext;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Corpus;
import io.flinklance.testing.Schemas;
import io.flinklance.testing.StockLance;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.Dataset;

/** What only real Lance can say about our schemas. */
class StockSchemaTest {
    @TempDir
    Path directory;

    @Test
    void lancesPrimaryKeyIsFound() {
        try (TableContext table = TableContext.open(
                Corpus.get("history-metadata-only-2.2").table().toString(), Map.of())) {
            assertThat(table.latest().schema().primaryKey())
                    .extracting(LanceField::name)
                    .containsExactly("id");
        }
    }

    @Test
    void lanceSeesOurPrimaryKey() {
        create(Schemas.parse("a int32 not null, b int32").withPrimaryKey(List.of("a")), row(1, 2));

        assertThat(StockLance.at(directory).call(Dataset::getLanceSchema).fields())
                .extracting(org.lance.schema.LanceField::isUnenforcedPrimaryKey)
                .containsExactly(true, false);
    }

    private void create(LanceSchema schema, List<Object> row) {
        try (BufferAllocator allocator = Allocators.create();
                VectorSchemaRoot batch = ArrowAssert.batch(allocator, schema, List.of(row))) {
            LanceTable.create(directory.toString(), RowBatches.of(schema.toArrow(), List.of(batch)))
                    .close();
        }
    }
}
