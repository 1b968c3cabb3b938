package io.flinklance.cli.internal.demo;

import io.flinklance.common.internal.types.FlinkTypes;
import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.RowType;

/** The demo's rows: an id and many features, each a function of the id so that readers can check it. */
final class Events {
    static final int FIRST_WIDTH = 300;
    static final int INITIAL_ROWS = 10_000;

    private Events() {}

    static String feature(int column) {
        return "f" + column;
    }

    static float value(long id, int column) {
        return (id * column % 1000) / 8f;
    }

    static RowType type(int width) {
        List<RowType.RowField> fields = new ArrayList<>(List.of(new RowType.RowField("id", new BigIntType(false))));
        for (int column = 1; column < width; column++) {
            fields.add(new RowType.RowField(feature(column), new FloatType()));
        }
        return new RowType(fields);
    }

    static RowData row(long id, int width) {
        GenericRowData row = new GenericRowData(width);
        row.setField(0, id);
        for (int column = 1; column < width; column++) {
            row.setField(column, value(id, column));
        }
        return row;
    }

    static void createTable(String path) {
        RowType type = type(FIRST_WIDTH);
        try (BufferAllocator allocator = Allocators.create();
                RowBatchWriter rows = new RowBatchWriter(FlinkTypes.toLance(type, Map.of()), type, allocator)) {
            for (long id = 0; id < INITIAL_ROWS; id++) {
                rows.write(row(id, FIRST_WIDTH));
            }
            LanceTable.create(
                            path,
                            RowBatches.of(rows.finish()),
                            TableOptions.defaults().withColumnGroups("auto"))
                    .close();
        }
    }
}
