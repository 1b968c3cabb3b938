package io.flinklance.benchmarks.peers;

import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.internal.table.TableContext;
import io.flinklance.internal.table.manifest.Manifest;
import io.flinklance.internal.table.scan.ScanSpec;
import io.flinklance.internal.table.scan.TableScan;
import io.flinklance.table.LanceTable;
import io.flinklance.table.RowBatches;
import io.flinklance.table.TableOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.lance.FragmentMetadata;

/** The two Lance engines without Flink: the same Arrow batches in, on the same number of threads. */
abstract class EngineDrivers implements Driver {
    private static final long BATCH_BYTES = 8 << 20;

    final Setup setup;
    final Schema schema;
    private final List<RowBatchWriter> memory = new ArrayList<>();
    private final List<VectorSchemaRoot> batches = new ArrayList<>();
    private final ExecutorService threads;

    interface Task<T> {
        T run(int thread) throws Exception;
    }

    private EngineDrivers(Setup setup) {
        this.setup = setup;
        this.threads = Executors.newFixedThreadPool(setup.parallelism());
        LanceSchema columns = setup.workload().lanceSchema();
        RowType type = setup.workload().type();
        LongFunction<RowData> generator = setup.workload().generator();
        this.schema = columns.toArrow();
        for (long id = 0; id < setup.rows(); ) {
            RowBatchWriter writer = new RowBatchWriter(columns, type, LanceCore.ALLOCATOR);
            while (id < setup.rows() && writer.sizeInBytes() < BATCH_BYTES) {
                writer.write(generator.apply(id++));
            }
            memory.add(writer);
            batches.add(writer.finish());
        }
    }

    abstract void scanShare(String table, int thread, Consumer<VectorSchemaRoot> consumer) throws Exception;

    final List<VectorSchemaRoot> batchesOf(int thread) {
        return Shares.of(batches, thread, setup.parallelism());
    }

    final <T> List<T> onEveryThread(Task<T> task) throws Exception {
        List<Future<T>> running = new ArrayList<>();
        for (int i = 0; i < setup.parallelism(); i++) {
            int thread = i;
            running.add(threads.submit(() -> task.run(thread)));
        }
        List<T> results = new ArrayList<>();
        for (Future<T> result : running) {
            results.add(result.get());
        }
        return results;
    }

    final double writeWithLanceCore(String table) throws Exception {
        LanceCore.createEmpty(table, setup.storage(), schema);
        long start = begin();
        List<List<FragmentMetadata>> written = onEveryThread(thread -> LanceCore.write(
                table,
                setup.storage(),
                new Replay(
                        schema, batchesOf(thread).stream().map(batch -> new VectorUnloader(batch).getRecordBatch()))));
        LanceCore.commit(
                table, setup.storage(), written.stream().flatMap(List::stream).toList());
        return secondsSince(start);
    }

    @Override
    public Scan scan(String directory) throws Exception {
        RowType type = setup.workload().scannedType();
        long start = begin();
        List<Long> sums = onEveryThread(thread -> {
            Checksum checksum = new Checksum(type);
            scanShare(directory, thread, checksum::add);
            return checksum.sum();
        });
        return new Scan(
                secondsSince(start), sums.stream().mapToLong(Long::longValue).sum());
    }

    final long begin() throws InterruptedException {
        setup.cpu().start();
        return System.nanoTime();
    }

    static double secondsSince(long startNanos) {
        return (double) (System.nanoTime() - startNanos) / 1e9;
    }

    @Override
    public void close() {
        threads.shutdown();
        memory.forEach(RowBatchWriter::close);
    }

    static final class Native extends EngineDrivers {
        Native(Setup setup) {
            super(setup);
        }

        @Override
        public double write(String directory) throws Exception {
            return writeWithLanceCore(directory);
        }

        @Override
        void scanShare(String table, int thread, Consumer<VectorSchemaRoot> consumer) throws Exception {
            LanceCore.scanShare(table, setup.storage(), setup.workload(), thread, setup.parallelism(), consumer);
        }
    }

    static final class Ours extends EngineDrivers {
        private static final Map<String, String> NO_FSYNC = Map.of("fsync", "false");

        Ours(Setup setup) {
            super(setup);
        }

        @Override
        public double write(String directory) throws Exception {
            TableOptions options = TableOptions.defaults().withStorageOptions(NO_FSYNC);
            try (LanceTable table = LanceTable.create(directory, RowBatches.of(schema, List.of()), options)) {
                long start = begin();
                onEveryThread(thread -> table.append(RowBatches.of(schema, batchesOf(thread))));
                return secondsSince(start);
            }
        }

        /** Both engines scan the files that lance-core writes. */
        @Override
        public String tableToScan(String written, String spare) throws Exception {
            writeWithLanceCore(spare);
            return spare;
        }

        @Override
        void scanShare(String table, int thread, Consumer<VectorSchemaRoot> consumer) {
            try (TableContext context = TableContext.open(table, Map.of())) {
                Manifest manifest = context.latest();
                LanceSchema columns =
                        manifest.schema().select(setup.workload().scannedType().getFieldNames());
                try (TableScan scan = new TableScan(
                        context,
                        ScanSpec.of(manifest, columns)
                                .withFragments(Shares.of(
                                        manifest.fragments().stream().toList(), thread, setup.parallelism())))) {
                    for (VectorSchemaRoot batch = scan.next(); batch != null; batch = scan.next()) {
                        consumer.accept(batch);
                    }
                }
            }
        }
    }
}
