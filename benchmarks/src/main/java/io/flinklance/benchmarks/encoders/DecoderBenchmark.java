package io.flinklance.benchmarks.encoders;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.arrow.BatchMemory;
import io.flinklance.internal.connector.model.FileWriteOptions;
import io.flinklance.internal.file.read.ColumnReader;
import io.flinklance.internal.file.read.DataFileReader;
import io.flinklance.internal.file.write.DataFileWriter;
import io.flinklance.internal.file.write.WrittenFile;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Nanoseconds per row to read a local file of one column into Arrow vectors. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(value = 1, jvmArgsAppend = Allocators.REQUIRED_FLAG)
public class DecoderBenchmark {
    private static final int ROWS = 1 << 18;
    private static final int BATCH_ROWS = 8192;

    @Param
    public EncoderCase decoder = EncoderCase.FLAT;

    /** Version 2.0 stores most of these cases flat. */
    @Param({"2.2", "2.0"})
    public String version = "2.2";

    private final BufferAllocator allocator = Allocators.create();
    private final ObjectStore store = ObjectStores.open(System.getProperty("java.io.tmpdir"), Map.of("fsync", "false"));
    private final String key = "decoder-benchmark-" + UUID.randomUUID() + ".lance";
    private final Map<Integer, Integer> columns = new HashMap<>();

    @Setup
    public void write() {
        FileWriteOptions options = decoder.options(FileVersion.parse(version));
        try (VectorSchemaRoot batch = decoder.batch(ROWS, allocator);
                DataFileWriter writer = DataFileWriter.create(store, key, decoder.schema(), options, allocator)) {
            writer.write(batch);
            WrittenFile written = writer.finish();
            for (int i = 0; i < written.fieldIds().length; i++) {
                columns.put(written.fieldIds()[i], written.columnIndices()[i]);
            }
        }
    }

    @TearDown
    public void delete() {
        store.delete(key);
        allocator.close();
    }

    @Benchmark
    @OperationsPerInvocation(ROWS)
    public long read() {
        long bytes = 0;
        try (DataFileReader file = DataFileReader.open(store, key, 0, new BatchMemory(allocator));
                ColumnReader column =
                        file.column(decoder.schema().fields().get(0), id -> columns.getOrDefault(id, -1))) {
            column.expect(0, ROWS);
            for (int row = 0; row < ROWS; row += BATCH_ROWS) {
                try (FieldVector vector = column.read(row, BATCH_ROWS)) {
                    bytes += vector.getBufferSize();
                }
            }
        }
        return bytes;
    }
}
