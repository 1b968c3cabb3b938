package io.flinklance.benchmarks.encoders;

import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.file.write.DataFileWriter;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.store.CountingStore;
import io.flinklance.internal.store.ObjectStore;
import io.flinklance.internal.store.ObjectStores;
import io.flinklance.internal.store.ObjectWriter;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.memory.BufferAllocator;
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

/** Nanoseconds per row to write a file of one column into a store that discards it. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(value = 1, jvmArgsAppend = Allocators.REQUIRED_FLAG)
public class EncoderBenchmark {
    private static final int BATCH_ROWS = 1 << 17;
    private static final int BATCHES = 8;

    @Param
    public EncoderCase encoder = EncoderCase.FLAT;

    private final BufferAllocator allocator = Allocators.create();
    private final ObjectStore store = new DiscardingStore();
    private VectorSchemaRoot batch = VectorSchemaRoot.of();

    @Setup
    public void generate() {
        batch = encoder.batch(BATCH_ROWS, allocator);
    }

    @TearDown
    public void free() {
        batch.close();
        allocator.close();
    }

    @Benchmark
    @OperationsPerInvocation(BATCHES * BATCH_ROWS)
    public long write() {
        try (DataFileWriter writer =
                DataFileWriter.create(store, "file", encoder.schema(), encoder.options(FileVersion.V2_2), allocator)) {
            for (int i = 0; i < BATCHES; i++) {
                writer.write(batch);
            }
            return writer.finish().sizeBytes();
        }
    }

    private static final class DiscardingStore extends CountingStore {
        DiscardingStore() {
            super(ObjectStores.open(System.getProperty("java.io.tmpdir"), Map.of()));
        }

        @Override
        public ObjectWriter create(String key) {
            return new ObjectWriter() {
                private long position;

                @Override
                public void write(ByteBuffer data) {
                    position += data.remaining();
                    data.position(data.limit());
                }

                @Override
                public long finish() {
                    return position;
                }

                @Override
                public void close() {}
            };
        }
    }
}
