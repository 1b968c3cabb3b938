package io.flinklance.benchmarks.peers;

import io.flinklance.internal.arrow.Allocators;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.FragmentOperation;
import org.lance.ReadOptions;
import org.lance.Transaction;
import org.lance.WriteFragmentBuilder;
import org.lance.WriteParams;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;
import org.lance.merge.MergeInsertParams;
import org.lance.operation.Append;

/** The calls of lance-core that a parallel writer and reader need, as lance-spark makes them. */
public final class LanceCore {
    /** Lance frees buffers on its own threads, some time after a call, so this is never closed. */
    static final BufferAllocator ALLOCATOR = Allocators.create();

    private static final String FILE_VERSION = "2.2";
    private static final int BATCH_ROWS = 8192;
    private static final int VECTOR_BATCH_ROWS = 1024;

    private LanceCore() {}

    static void createEmpty(String table, Map<String, String> storage, Schema schema) {
        Dataset.write()
                .allocator(ALLOCATOR)
                .uri(table)
                .storageOptions(storage)
                .schema(schema)
                .dataStorageVersion(FILE_VERSION)
                .mode(WriteParams.WriteMode.CREATE)
                .execute()
                .close();
    }

    public static WriteFragmentBuilder fragments(String table, Map<String, String> storage) {
        return Fragment.write()
                .allocator(ALLOCATOR)
                .datasetUri(table)
                .storageOptions(storage)
                .dataStorageVersion(FILE_VERSION)
                .mode(WriteParams.WriteMode.APPEND);
    }

    /** Writes fragments without committing them, and closes the reader. */
    static List<FragmentMetadata> write(String table, Map<String, String> storage, ArrowReader rows) {
        try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(ALLOCATOR)) {
            Data.exportArrayStream(ALLOCATOR, rows, stream);
            return fragments(table, storage).data(stream).execute();
        }
    }

    @SuppressWarnings("deprecation") // The replacement goes through the same native commit.
    static void commit(String table, Map<String, String> storage, List<FragmentMetadata> fragments) {
        Dataset.commit(ALLOCATOR, table, new FragmentOperation.Append(fragments), Optional.of(1L), storage)
                .close();
    }

    static Dataset open(String table, Map<String, String> storage) {
        ReadOptions options =
                new ReadOptions.Builder().setStorageOptions(storage).build();
        return Dataset.open()
                .allocator(ALLOCATOR)
                .uri(table)
                .readOptions(options)
                .build();
    }

    /** A table that stays open from commit to commit, with its connections and caches. */
    public static final class Commits implements AutoCloseable {
        private final Map<String, String> storage;
        private Dataset dataset;

        public Commits(String table, Map<String, String> storage) {
            this.storage = storage;
            this.dataset = open(table, storage);
        }

        public void append(List<FragmentMetadata> fragments) {
            try (Transaction transaction = new Transaction.Builder()
                    .readVersion(dataset.version())
                    .operation(Append.builder().fragments(fragments).build())
                    .build()) {
                advance(new CommitBuilder(dataset).writeParams(storage).execute(transaction));
            }
        }

        /** Replaces the rows that have these keys, and adds the others. It closes the reader. */
        void merge(String key, ArrowReader rows) {
            MergeInsertParams upsert = new MergeInsertParams(List.of(key))
                    .withMatchedUpdateAll()
                    .withNotMatched(MergeInsertParams.WhenNotMatched.InsertAll);
            try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(ALLOCATOR)) {
                Data.exportArrayStream(ALLOCATOR, rows, stream);
                advance(dataset.mergeInsert(upsert, stream).dataset());
            }
        }

        private void advance(Dataset next) {
            dataset.close();
            dataset = next;
        }

        @Override
        public void close() {
            dataset.close();
        }
    }

    /** Scans one reader's share of the fragments. */
    static void scanShare(
            String table,
            Map<String, String> storage,
            Workload workload,
            int reader,
            int readers,
            Consumer<VectorSchemaRoot> consumer)
            throws Exception {
        try (Dataset dataset = open(table, storage)) {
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
