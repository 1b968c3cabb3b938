package io.flinklance.sink.internal.modes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.internal.table.commit.FragmentWriter;
import io.flinklance.internal.table.commit.WriteSchema;
import io.flinklance.internal.table.manifest.Fragment;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.spi.WriterContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Writes the rows of one type to rolling data files, in their order, for one checkpoint. */
final class SchemaWriter {
    /** A batch that stays in the processor's cache is encoded faster, but each column needs some length. */
    private static final long BATCH_BYTES = 1 << 20;

    private static final long BATCH_BYTES_PER_COLUMN = 8 << 10;

    private final WriteSchema schema;
    private final RowBatchWriter batch;
    private final FragmentWriter files;
    private final Consumer<SchemaWriter> beforeEncoding;
    private final Counter bytesSent;
    private final int maxBatchRows;
    private final List<Fragment> fragments = new ArrayList<>();
    private long maxBatchBytes;

    SchemaWriter(WriterContext context, RowType type, long fileMemory, Consumer<SchemaWriter> beforeEncoding) {
        SinkSettings settings = context.settings();
        RowType stored = context.schemas().follow(type).stored();
        this.schema = context.schemas().admitWholeRows(stored);
        this.files = new FragmentWriter(
                context.table().store(),
                schema.schema(),
                settings.fileOptions(context.schemas().fileVersion(), fileMemory),
                context.allocator(),
                settings.get(LanceSinkOptions.MAX_ROWS_PER_FILE),
                settings.get(LanceSinkOptions.MAX_FILE_SIZE).getBytes());
        this.batch =
                new RowBatchWriter(schema.schema(), stored, context.schemas().fileVersion(), context.allocator());
        this.beforeEncoding = beforeEncoding;
        this.bytesSent = context.metrics().getNumBytesSendCounter();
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
        for (Fragment fragment : files.finish()) {
            bytesSent.inc(PendingFiles.file(fragment).sizeBytes());
            fragments.add(fragment);
        }
    }

    /** All the files, or nothing if no row was written. */
    Optional<PendingFiles> finish() {
        encodeBatch();
        finishFile();
        return fragments.isEmpty() ? Optional.empty() : Optional.of(new PendingFiles(schema, List.copyOf(fragments)));
    }

    void close() {
        try (batch) {
            files.close();
        }
    }
}
