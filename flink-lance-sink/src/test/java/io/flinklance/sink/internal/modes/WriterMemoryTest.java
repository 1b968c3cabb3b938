package io.flinklance.sink.internal.modes;

import static io.flinklance.sink.Records.rowData;
import static io.flinklance.sink.Records.type;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.connector.OpenTable;
import io.flinklance.internal.connector.WriteResult;
import io.flinklance.sink.internal.Rejections;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.ColumnFollower;
import io.flinklance.sink.internal.columns.InputSchemas;
import io.flinklance.testing.FullSuite;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.flink.runtime.metrics.groups.InternalSinkWriterMetricGroup;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A writer takes in several times its budget in one checkpoint, and holds no more than the budget. */
class WriterMemoryTest {
    private static final long BUDGET = 64 << 20;
    private static final int SAMPLES = 6;

    @TempDir
    Path directory;

    @Test
    @FullSuite
    void fiveThousandColumns() {
        Random random = new Random(1);
        LogicalType[] columns = new LogicalType[5000];
        Arrays.fill(columns, new BigIntType());
        Supplier<RowData> rows =
                () -> GenericRowData.of(random.longs(5000).boxed().toArray());
        assertThat(peakBytes(List.of(RowType.of(columns)), rows, 4800)).isLessThan(BUDGET);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 12})
    void longVectorsInSeveralRowTypes(int types) {
        Random random = new Random(1);
        float[] vector = new float[1536];
        IntStream.range(0, vector.length).forEach(i -> vector[i] = random.nextFloat());
        List<RowType> rowTypes = IntStream.range(0, types)
                .mapToObj(i -> type("c" + i + " INT, v ARRAY<FLOAT>"))
                .toList();
        assertThat(peakBytes(rowTypes, () -> GenericRowData.of(1, new GenericArrayData(vector)), 30_000))
                .isLessThan(BUDGET);
    }

    @Test
    void aRowCostsNoAllocation() {
        RowType type = type("id BIGINT, name STRING, score DOUBLE");
        RowData row = rowData(1L, StringData.fromBytes(new byte[] {'a', 'b'}), 0.5);
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        // A file's page buffers grow at its start, so this measures the middle of one file.
        withWriter((writer, allocator) -> {
            IntStream.range(0, 1_500_000).forEach(i -> writer.write(type, row));
            long before = threads.getCurrentThreadAllocatedBytes();
            IntStream.range(0, 500_000).forEach(i -> writer.write(type, row));
            assertThat((threads.getCurrentThreadAllocatedBytes() - before) / 500_000)
                    .as("bytes per row, where the smallest object has 16")
                    .isLessThan(16);
        });
    }

    /** Heap, sampled after collections, plus the peak of Arrow's memory. */
    private long peakBytes(List<RowType> types, Supplier<RowData> rows, int count) {
        AtomicLong peak = new AtomicLong();
        withWriter((writer, allocator) -> {
            long before = liveHeap();
            long heap = 0;
            for (int i = 1; i <= count; i++) {
                writer.write(types.get(i % types.size()), rows.get());
                heap = i % (count / SAMPLES) == 0 ? Math.max(heap, liveHeap() - before) : heap;
            }
            long written = writer.prepareCommit().stream()
                    .mapToLong(WriteResult::sizeBytes)
                    .sum();
            assertThat(written).isGreaterThan(2 * BUDGET);
            peak.set(heap + allocator.getPeakMemoryAllocation());
        });
        return peak.get();
    }

    private void withWriter(BiConsumer<ModeWriter, BufferAllocator> test) {
        SinkSettings settings = new SinkSettings(
                Map.of(
                        "path",
                        directory.toString(),
                        "storage.fsync",
                        "false",
                        "write.max-rows-per-file",
                        "10000000",
                        "v.arrow.fixed-size-list.size",
                        "1536"),
                List.of(),
                null);
        var metrics =
                InternalSinkWriterMetricGroup.wrap(UnregisteredMetricGroups.createUnregisteredOperatorMetricGroup());
        try (BufferAllocator allocator = Allocators.create();
                OpenTable table = settings.location().open()) {
            ColumnFollower columns = new ColumnFollower(table, settings);
            WriterContext context = new WriterContext(
                    settings,
                    columns.table(),
                    new InputSchemas(settings, columns),
                    new Rejections(settings, metrics),
                    metrics.getNumBytesSendCounter(),
                    allocator);
            try (ModeWriter writer = SinkModes.writer(context)) {
                test.accept(writer, allocator);
            }
        }
    }

    private static long liveHeap() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
