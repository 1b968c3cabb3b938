package io.flinklance.cli.internal.output;

import io.flinklance.common.internal.types.FlinkTypes;
import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.internal.arrow.Allocators;
import io.flinklance.internal.schema.LanceSchema;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;

/** Writes one result that arrives as Flink rows. */
public interface RowOutput extends AutoCloseable {
    /** Returns the type with a first column for the kind of change. */
    static DataType withOp(DataType type) {
        List<DataTypes.Field> fields = new ArrayList<>(DataType.getFields(type));
        String name = Destination.freeName("_op", DataType.getFieldNames(type));
        fields.add(0, DataTypes.FIELD(name, DataTypes.STRING().notNull()));
        return DataTypes.ROW(fields);
    }

    void write(Row row) throws IOException;

    /** Marks the result as complete. A result that failed is closed without this. */
    void finish() throws IOException;

    @Override
    void close() throws IOException;

    /** Prints rows as text. It flushes on a timer, since the caller may block for ever on its next row. */
    final class TextRows implements RowOutput {
        private static final long FLUSH_MILLIS = 200;

        private final TextPrinter printer;
        private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        private final Future<?> flushing;

        TextRows(TextPrinter printer) {
            this.printer = printer;
            this.flushing =
                    timer.scheduleWithFixedDelay(this::flushOnTimer, FLUSH_MILLIS, FLUSH_MILLIS, TimeUnit.MILLISECONDS);
        }

        private synchronized void flushOnTimer() {
            try {
                printer.flush();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public synchronized void write(Row row) throws IOException {
            printer.print(
                    IntStream.range(0, row.getArity()).mapToObj(row::getField).toList());
            if (flushing.isDone()) {
                // The timer met a failure, which this thread now meets too.
                printer.flush();
            }
        }

        @Override
        public synchronized void finish() throws IOException {
            printer.finish();
        }

        @Override
        public synchronized void close() throws IOException {
            timer.shutdown();
            printer.flush();
        }
    }

    /** Writes rows as an Arrow file, with the types that the sink would store. */
    final class ArrowRows implements RowOutput {
        private static final long BATCH_BYTES = 4 << 20;

        private final BufferAllocator allocator = Allocators.create();
        private final DataStructureConverter<Object, Object> converter;
        private final RowBatchWriter batch;
        private final BatchOutput file;

        ArrowRows(Destination output, DataType type) throws IOException {
            RowType rowType = (RowType) type.getLogicalType();
            LanceSchema schema = schemaOf(rowType);
            converter = DataStructureConverters.getConverter(type);
            converter.open(RowOutput.class.getClassLoader());
            file = output.startBatches(schema.toArrow());
            batch = new RowBatchWriter(schema, rowType, allocator);
        }

        /** A result may have names that a table may not, such as {@code _rowid}, so columns are converted by number. */
        private static LanceSchema schemaOf(RowType type) {
            AtomicInteger nextId = new AtomicInteger();
            return new LanceSchema(IntStream.range(0, type.getFieldCount())
                    .mapToObj(
                            i -> FlinkTypes.toLance("#" + (i + 1), type.getTypeAt(i), Map.of(), nextId::getAndIncrement)
                                    .withName(type.getFields().get(i).getName()))
                    .toList());
        }

        @Override
        public void write(Row row) throws IOException {
            batch.write((RowData) converter.toInternal(row));
            if (batch.sizeInBytes() >= BATCH_BYTES) {
                writeBatch();
            }
        }

        private void writeBatch() throws IOException {
            VectorSchemaRoot rows = batch.finish();
            file.write(rows.getFieldVectors(), rows.getRowCount());
            batch.reset();
        }

        @Override
        public void finish() throws IOException {
            writeBatch();
            file.finish();
        }

        @Override
        public void close() {
            batch.close();
            file.close();
            allocator.close();
        }
    }
}
