package io.flinklance.benchmarks.mutate;

import io.flinklance.internal.arrow.Allocators;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.Dataset;
import org.lance.WriteParams;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;

/** A table of ids from 0 that is to gain a vector column, as lance-core handles it. */
record VectorTable(Path path, long rows, int dimensions) {
    static final String COLUMN = "embedding";

    private static final int BATCH_ROWS = 8192;
    /** Lance frees buffers on its own threads, some time after a call, so this is never closed. */
    private static final BufferAllocator ALLOCATOR = Allocators.create();

    static float value(long id, int position) {
        return (float) (((id * 1021 + position) * 0x9E3779B97F4A7C15L) >>> 40) / (1 << 24);
    }

    void create(int fragmentRows) {
        ArrowReader ids = new Generated(Field.nullable("id", new ArrowType.Int(64, true))) {
            @Override
            void generate(VectorSchemaRoot batch, long firstId, int count) {
                BigIntVector vector = (BigIntVector) batch.getVector(0);
                for (int row = 0; row < count; row++) {
                    vector.set(row, firstId + row);
                }
            }
        };
        Dataset.write()
                .allocator(ALLOCATOR)
                .uri(path.toString())
                .reader(ids)
                .dataStorageVersion("2.2")
                .maxRowsPerFile(fragmentRows)
                .mode(WriteParams.WriteMode.CREATE)
                .execute()
                .close();
    }

    /** Returns the seconds taken. It is spared reading the ids, since it knows their order. */
    double addColumn() {
        Field item = Field.nullable("item", new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE));
        Field column = new Field(COLUMN, FieldType.nullable(new ArrowType.FixedSizeList(dimensions)), List.of(item));
        ArrowReader vectors = new Generated(column) {
            @Override
            void generate(VectorSchemaRoot batch, long firstId, int count) {
                FixedSizeListVector lists = (FixedSizeListVector) batch.getVector(0);
                Float4Vector values = (Float4Vector) lists.getDataVector();
                for (int row = 0; row < count; row++) {
                    lists.setNotNull(row);
                    for (int i = 0; i < dimensions; i++) {
                        values.set(row * dimensions + i, value(firstId + row, i));
                    }
                }
            }
        };
        long start = System.nanoTime();
        try (Dataset dataset = open();
                ArrowArrayStream stream = ArrowArrayStream.allocateNew(ALLOCATOR)) {
            Data.exportArrayStream(ALLOCATOR, vectors, stream);
            dataset.addColumns(stream, Optional.of((long) BATCH_ROWS));
        }
        return (System.nanoTime() - start) / 1e9;
    }

    void check() throws Exception {
        long right = 0;
        try (Dataset dataset = open();
                LanceScanner scanner = dataset.newScan(new ScanOptions.Builder().build());
                ArrowReader reader = scanner.scanBatches()) {
            while (reader.loadNextBatch()) {
                right += countRight(reader.getVectorSchemaRoot());
            }
        }
        Runs.check("the number of right values", right, rows * dimensions);
    }

    private long countRight(VectorSchemaRoot batch) {
        BigIntVector ids = (BigIntVector) batch.getVector("id");
        FixedSizeListVector lists = (FixedSizeListVector) batch.getVector(COLUMN);
        Float4Vector values = (Float4Vector) lists.getDataVector();
        long right = 0;
        for (int row = 0; row < batch.getRowCount(); row++) {
            for (int i = 0; i < dimensions && !lists.isNull(row); i++) {
                right += values.get(row * dimensions + i) == value(ids.get(row), i) ? 1 : 0;
            }
        }
        return right;
    }

    private Dataset open() {
        return Dataset.open().allocator(ALLOCATOR).uri(path.toString()).build();
    }

    /** One column, with a value for every row of the table. */
    private abstract class Generated extends ArrowReader {
        private final Field column;
        private long nextId;

        Generated(Field column) {
            super(ALLOCATOR);
            this.column = column;
        }

        abstract void generate(VectorSchemaRoot batch, long firstId, int count);

        @Override
        public boolean loadNextBatch() throws IOException {
            int count = (int) Math.min(BATCH_ROWS, rows - nextId);
            if (count == 0) {
                return false;
            }
            VectorSchemaRoot batch = getVectorSchemaRoot();
            batch.getVector(0).setInitialCapacity(count);
            batch.allocateNew();
            generate(batch, nextId, count);
            batch.setRowCount(count);
            nextId += count;
            return true;
        }

        @Override
        public long bytesRead() {
            return 0;
        }

        @Override
        protected void closeReadSource() {}

        @Override
        protected Schema readSchema() {
            return new Schema(List.of(column));
        }
    }
}
