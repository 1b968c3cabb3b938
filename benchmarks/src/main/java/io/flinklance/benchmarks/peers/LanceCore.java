package io.flinklance.benchmarks.peers;

import io.flinklance.internal.arrow.Allocators;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.Dataset;
import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.FragmentOperation;
import org.lance.WriteFragmentBuilder;
import org.lance.WriteParams;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;

/** The calls of lance-core that a parallel writer and reader need, as lance-spark makes them. */
final class LanceCore {
    /** Lance frees buffers on its own threads, some time after a call, so this is never closed. */
    static final BufferAllocator ALLOCATOR = Allocators.create();

    private static final String FILE_VERSION = "2.2";
    private static final int BATCH_ROWS = 8192;
    private static final int VECTOR_BATCH_ROWS = 1024;

    private LanceCore() {}

    static void createEmpty(Path table, Schema schema) {
        Dataset.write()
                .allocator(ALLOCATOR)
                .uri(table.toString())
                .schema(schema)
                .dataStorageVersion(FILE_VERSION)
                .mode(WriteParams.WriteMode.CREATE)
                .execute()
                .close();
    }

    static WriteFragmentBuilder fragments(String table) {
        return Fragment.write()
                .allocator(ALLOCATOR)
                .datasetUri(table)
                .dataStorageVersion(FILE_VERSION)
                .mode(WriteParams.WriteMode.APPEND);
    }

    @SuppressWarnings("deprecation") // The replacement goes through the same native commit.
    static void commit(Path table, List<FragmentMetadata> fragments) {
        Dataset.commit(ALLOCATOR, table.toString(), new FragmentOperation.Append(fragments), Optional.of(1L))
                .close();
    }

    static Dataset open(String table) {
        return Dataset.open().allocator(ALLOCATOR).uri(table).build();
    }

    /** Scans one reader's share of the fragments. */
    static void scanShare(String table, Workload workload, int reader, int readers, Consumer<VectorSchemaRoot> consumer)
            throws Exception {
        try (Dataset dataset = open(table)) {
            List<Integer> ids = Shares.of(dataset.getFragments(), reader, readers).stream()
                    .map(Fragment::getId)
                    .toList();
            if (ids.isEmpty()) {
                return;
            }
            ScanOptions options = new ScanOptions.Builder()
                    .fragmentIds(ids)
                    .columns(workload.scannedType().getFieldNames())
                    .batchSize(workload == Workload.VECTORS ? VECTOR_BATCH_ROWS : BATCH_ROWS)
                    .build();
            try (LanceScanner scanner = dataset.newScan(options);
                    ArrowReader batches = scanner.scanBatches()) {
                while (batches.loadNextBatch()) {
                    consumer.accept(batches.getVectorSchemaRoot());
                }
            }
        }
    }
}
