package io.flinklance.common.internal.read;

import static io.flinklance.testing.ArrowAssert.row;
import static io.flinklance.testing.FlinkValues.external;
import static io.flinklance.testing.FlinkValues.rowType;
import static io.flinklance.testing.FlinkValues.type;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.testing.ArrowAssert;
import io.flinklance.testing.Schemas;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.ArrayDataSerializer;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BatchRowsTest {
    private final BufferAllocator allocator = Allocators.create();
    private final List<VectorSchemaRoot> batches = new ArrayList<>();

    @AfterEach
    void close() {
        batches.forEach(VectorSchemaRoot::close);
        allocator.close();
    }

    @Test
    void valuesOutliveTheBatchAndStaleViewsThrow() {
        RowType type = rowType("id BIGINT, s STRING, v ARRAY<FLOAT>, m MAP<STRING, INT>, p ROW<x INT>");
        VectorSchemaRoot batch = batch(
                "id int64, s string, v fixed_size_list:float:2, m map<string, int32>, p struct<x int32>",
                List.of(row(1, "one", row(1, 2), Map.of("k", 3), row(4))));
        ViewedBatch rows = ViewedBatch.of(batch.getFieldVectors(), type);
        RowData view = rows.rows().row(0, RowKind.DELETE);
        RowData copied = new RowDataSerializer(type).copy(view);
        StringData text = view.getString(1);
        ArrayData vector = view.getArray(2);
        MapData map = view.getMap(3);
        RowData nested = view.getRow(4, 1);

        rows.close();
        batch.getVector(1).getDataBuffer().setZero(0, 3);
        batch.close();

        assertThat(text).hasToString("one");
        assertThat(vector.toFloatArray()).containsExactly(1, 2);
        assertThat(map.keyArray().getString(0)).hasToString("k");
        assertThat(external(type, copied))
                .isEqualTo(Row.ofKind(RowKind.DELETE, 1L, "one", new Float[] {1f, 2f}, Map.of("k", 3), Row.of(4)));
        assertThatThrownBy(() -> view.getLong(0)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> view.getArray(2)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> nested.getInt(0)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void keptStringsAreRightInAnyOrderOfReading() {
        List<String> texts = IntStream.range(0, 300)
                .mapToObj(i -> Integer.toString(i).repeat(i % 7 == 0 ? 3 * i : i % 20))
                .toList();
        ColumnView column = ColumnView.of(
                batch("s string", texts.stream().map(List::of).toList()).getVector(0), type("STRING"));
        Object[] kept = new Object[texts.size()];
        for (int step : new int[] {1, 299, 77}) {
            IntStream.range(0, kept.length).map(i -> i * step % kept.length).forEach(i -> kept[i] = column.get(i));
            assertThat(kept).extracting(Object::toString).containsExactlyElementsOf(texts);
        }
    }

    @Test
    void aReusedVectorKeepsNothingOfTheRowBefore() {
        List<Object> full = Collections.nCopies(8, 1f);
        List<Object> holed = row(2f, null, 2f, 2f, 2f, 2f, 2f, 2f);
        List<List<Object>> vectors = List.of(full, holed, Collections.nCopies(8, 3f), full);
        RowType type = rowType("v ARRAY<FLOAT>");
        ViewedBatch rows = ViewedBatch.of(
                batch(
                                "v fixed_size_list:float:8",
                                vectors.stream().map(List::of).toList())
                        .getFieldVectors(),
                type);
        RowDataSerializer withoutObjectReuse = new RowDataSerializer(type);

        assertThat(IntStream.range(0, 4)
                        .mapToObj(i -> withoutObjectReuse.copy(rows.row(i)))
                        .toList())
                .extracting(copy -> row((Object[]) external(type, copy).getField(0)))
                .containsExactlyElementsOf(vectors);
    }

    @Test
    void arraysEqualThoseThatFlinkBuilds() {
        ViewedBatch rows = rows("v list<int32>", "v ARRAY<INT>", row(row(1, 2, 3)), row(row(4, null)));
        ArrayDataSerializer flink = new ArrayDataSerializer(type("INT"));

        assertThat(rows.row(0).getArray(0)).isEqualTo(flink.toBinaryArray(new GenericArrayData(new int[] {1, 2, 3})));
        assertThat(rows.row(1).getArray(0))
                .isEqualTo(flink.toBinaryArray(new GenericArrayData(new Integer[] {4, null})));
    }

    @Test
    void widerDeclarationsAreFilledExactly() {
        String declared = "a BIGINT, b DOUBLE, c DECIMAL(12, 2), d DECIMAL(9, 4), e ARRAY<DOUBLE>, f TIME(3),"
                + " g INTERVAL DAY TO SECOND(3), h ROW<y INT, later INT>";
        ViewedBatch rows = rows(
                "a uint8, b int32, c int32, d decimal:128:3:1, e fixed_size_list:halffloat:1, f time64:ns, g duration:s,"
                        + " h struct<x bool, y int8>",
                declared,
                row(255, -7, -7, "-1.5", row(0.5), 1_000_000, -2, row(true, 3)));
        Row expected = Row.of(
                255L,
                -7.0,
                new BigDecimal("-7.00"),
                new BigDecimal("-1.5000"),
                new Double[] {0.5},
                LocalTime.ofNanoOfDay(1_000_000),
                Duration.ofSeconds(-2),
                Row.of(3, null));

        assertThat(external(rowType(declared), rows.row(0))).isEqualTo(expected);
        assertThat(external(rowType(declared), rows.copy(0))).isEqualTo(expected);
    }

    @Test
    void brainFloatsReadAsFloatsAndWriteBackRounded() {
        String table = "v fixed_size_list:lance.bfloat16:2";
        RowType type = rowType("v ARRAY<FLOAT>");
        try (RowBatchWriter writer = new RowBatchWriter(Schemas.parse(table), type, allocator)) {
            writer.write(GenericRowData.of(new GenericArrayData(new float[] {-2f, 1.007f})));
            VectorSchemaRoot batch = writer.finish();

            assertThat(batch.getVector(0)
                            .getChildrenFromFields()
                            .get(0)
                            .getDataBuffer()
                            .getInt(0))
                    .isEqualTo(0x3f81c000);
            assertThat(ViewedBatch.of(batch.getFieldVectors(), type)
                            .row(0)
                            .getArray(0)
                            .toFloatArray())
                    .containsExactly(-2f, 1.0078125f);
        }
    }

    @Test
    void aValueThatTheDeclarationCannotHoldNamesItsColumn() {
        assertUnreadable("id int32", "id INT NOT NULL", null, "'id' is declared NOT NULL");
        assertUnreadable(
                "p struct<x int32>", "p ROW<x INT NOT NULL>", row((Object) null), "'p.x' is declared NOT NULL");
        assertUnreadable("l list<int32>", "l ARRAY<INT NOT NULL>", row(1, null), "'l.item' is declared NOT NULL");
        assertUnreadable("t time64:us", "t TIME(3)", 1, "'t' holds 1 microseconds");
        assertUnreadable("t timestamp:s:-", "t TIMESTAMP(0)", Long.MAX_VALUE, "'t' holds");
    }

    @Test
    void aNullThatIsNeverEmittedIsNoError() {
        ViewedBatch rows = rows("id int32", "id INT NOT NULL", row((Object) null), row(2));

        assertThat(rows.row(1).getInt(0)).isEqualTo(2);
    }

    @Test
    void nestedFieldsAndComputedColumnsSitSideBySide() {
        VectorSchemaRoot batch = batch("p struct<q struct<x int32>>", List.of(row(row(row(5))), row(row(row(6)))));
        batch.getVector(0).getValidityBuffer().setByte(0, 1);
        ViewedBatch rows = new ViewedBatch(new BatchRows(
                ColumnView.nested(batch.getVector(0), List.of("q", "x"), type("BIGINT")),
                ColumnView.nested(batch.getVector(0), List.of("later", "x"), type("INT")),
                ColumnView.constant(7L),
                ColumnView.longs(row -> 100L + row)));

        assertThat(rows.copy(0)).isEqualTo(GenericRowData.of(5L, null, 7L, 100L));
        assertThat(rows.copy(1)).isEqualTo(GenericRowData.of(null, null, 7L, 101L));
    }

    @Test
    void numbersAndVectorsAreReadAndWrittenWithoutAllocation() {
        String table = "id int64, x double, b bool, p struct<y int16>, v fixed_size_list:float:2";
        RowType type = rowType("id BIGINT, x DOUBLE, b BOOLEAN, p ROW<y SMALLINT>, v ARRAY<FLOAT>");
        int count = 20_000;
        ViewedBatch rows = ViewedBatch.of(
                batch(table, Collections.nCopies(count, row(1000, 1.5, null, row(999), row(1, 2))))
                        .getFieldVectors(),
                type);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (RowBatchWriter writer = new RowBatchWriter(Schemas.parse(table), type, allocator)) {
            long allocated = 0;
            for (int pass = 0; pass < 2; pass++) {
                writer.reset();
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < count; i++) {
                    writer.write(rows.row(i));
                }
                allocated = threads.getCurrentThreadAllocatedBytes() - before;
            }
            assertThat(allocated).isLessThan(count);
        }
    }

    private void assertUnreadable(String table, String declared, Object value, String message) {
        ViewedBatch rows = rows(table, declared, row(value));
        assertThatThrownBy(() -> external(rowType(declared), rows.row(0)))
                .isInstanceOf(SchemaMismatchException.class)
                .hasMessageContaining(message);
        assertThatThrownBy(() -> rows.copy(0)).hasMessageContaining(message);
    }

    private ViewedBatch rows(String table, String declared, List<?>... values) {
        return ViewedBatch.of(batch(table, List.of(values)).getFieldVectors(), rowType(declared));
    }

    private VectorSchemaRoot batch(String table, List<? extends List<?>> values) {
        VectorSchemaRoot batch = ArrowAssert.batch(allocator, Schemas.parse(table), values);
        batches.add(batch);
        return batch;
    }
}
