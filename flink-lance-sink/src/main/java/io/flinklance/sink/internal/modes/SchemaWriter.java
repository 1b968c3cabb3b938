package io.flinklance.sink.internal.modes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.internal.connector.AppendWriter;
import io.flinklance.internal.connector.WriteColumns;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.SinkSettings;
import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Writes the rows of one type to rolling data files, in their order, for one checkpoint. */
final class SchemaWriter {
    /** A batch that stays in the processor's cache is encoded faster, but each column needs some length. */
    private static final long BATCH_BYTES = 1 << 20;

    private static final long BATCH_BYTES_PER_COLUMN = 8 << 10;

    private final RowBatchWriter batch;
    private final AppendWriter.RollingFiles files;
    private final Consumer<SchemaWriter> beforeEncoding;
    private final int maxBatchRows;
    private long maxBatchBytes;

    SchemaWriter(
            WriterContext context,
            AppendWriter out,
            RowType type,
            long fileMemory,
            Consumer<SchemaWriter> beforeEncoding) {
        SinkSettings settings = context.settings();
        RowType stored = context.schemas().follow(type).stored();
        WriteColumns columns = context.schemas().admitNewRows(stored);
        this.files = out.open(columns, fileMemory);
        this.batch =
                new RowBatchWriter(columns.schema(), stored, context.schemas().fileVersion(), context.allocator());
        this.beforeEncoding = beforeEncoding;
        this.maxBatchRows = settings.get(LanceSinkOptions.BATCH_SIZE);
        this.maxBatchBytes = Math.min(
                Math.max(BATCH_BYTES, BATCH_BYTES_PER_COLUMN * type.getFieldCount()),
                settings.get(LanceSinkOptions.MAX_FILE_SIZE).getBytes());
    }

    /** @throws RejectedRecordException if a value does not fit its column */
    void write(RowData row) {
        try {
            batch.write(row);
        } catch (SchemaMismatchException e) {
            throw new RejectedRecordException(e);
        }
        if (batch.rowCount() >= maxBatchRows || batch.sizeInBytes() >= maxBatchBytes) {
            encodeBatch();
        }
    }

    void limitBatch(long bytes) {
        maxBatchBytes = Math.min(maxBatchBytes, bytes);
        if (batch.sizeInBytes() >= maxBatchBytes) {
            encodeBatch();
        }
    }

    private void encodeBatch() {
        if (batch.rowCount() > 0) {
            beforeEncoding.accept(this);
            files.write(batch.finish());
            batch.reset();
        }
    }

    /** Completes the open file, which frees its memory. Later rows go to a new one. */
    void finishFile() {
        files.roll();
    }

    void finish() {
        encodeBatch();
        files.finish();
    }

    void close() {
        try (batch) {
            files.close();
        }
    }
}
