package io.flinklance.sink.internal.modes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.internal.connector.MutationWriter;
import io.flinklance.internal.connector.WriteColumns;
import io.flinklance.internal.connector.WriteResult;
import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.internal.schema.LanceSchema;
import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.spi.WriterContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Gathers rows of any number of types and hands them on together, with their order, once they take a quarter of the
 * writer's memory. Their buffers may take twice that.
 */
final class RowBuffers<P extends WriteResult> implements AutoCloseable {
    /** Each row also takes memory for its target, and for the arrays that find the last row of each target. */
    private static final int BYTES_PER_ROW = 96;

    private static final int BYTES_PER_OPEN_COLUMN = 2048;

    private final WriterContext context;
    private final long maxBytes;
    private final Function<FileVersion, MutationWriter<P>> newWriter;
    private final List<Buffer> open = new ArrayList<>();
    private IntStream.Builder order = IntStream.builder();
    private long bytes;
    private @Nullable WriteColumns primaryKey;
    private @Nullable MutationWriter<P> files;

    RowBuffers(WriterContext context, Function<FileVersion, MutationWriter<P>> newWriter) {
        this.context = context;
        this.maxBytes = context.settings().memoryBudget() / 4;
        this.newWriter = newWriter;
    }

    /** Returns a buffer for rows that are named by key. The stored columns may include the key's. */
    Buffer keyed(RowType type, WriteColumns stored, WriteColumns key) {
        primaryKey = key;
        return new Buffer(type, stored, key.schema().fields(), false);
    }

    /** Returns a buffer for rows that only name a key to remove. */
    Buffer removals(RowType type, WriteColumns key) {
        primaryKey = key;
        return new Buffer(type, key, key.schema().fields(), true);
    }

    Buffer addressed(RowType type, WriteColumns stored) {
        return new Buffer(type, stored, List.of(), false);
    }

    /** Makes all rows durable, and returns no part if there were none. The caller then closes this. */
    List<P> finish() {
        flush();
        return files == null ? List.of() : List.of(files.finish());
    }

    private void flush() {
        int[] batchOfRow = order.build().toArray();
        try {
            if (batchOfRow.length > 0) {
                if (files == null) {
                    files = newWriter.apply(context.schemas().fileVersion());
                }
                files.write(open.stream().map(Buffer::finish).toList(), batchOfRow, primaryKey);
            }
        } finally {
            dropRows();
        }
    }

    /** Drops what is not finished, and frees its memory. The buffers can be used again. */
    @Override
    public void close() {
        dropRows();
        if (files != null) {
            files.close();
            files = null;
        }
    }

    private void dropRows() {
        open.forEach(Buffer::release);
        open.clear();
        order = IntStream.builder();
        bytes = 0;
    }

    /** The rows of one type. It takes memory only from its first row until the next flush. */
    final class Buffer {
        private final RowType type;
        private final WriteColumns stored;
        private final List<String> key;
        private final LanceSchema gathered;
        private final boolean removal;
        private @Nullable RowBatchWriter rows;
        private RowTargets addresses = new RowTargets();
        private int position;

        private Buffer(RowType type, WriteColumns stored, List<LanceField> keyColumns, boolean removal) {
            this.type = type;
            this.stored = stored;
            this.key = keyColumns.stream().map(LanceField::name).toList();
            this.removal = removal;
            List<LanceField> columns = new ArrayList<>(stored.schema().fields());
            columns.removeIf(column -> key.contains(column.name()));
            // A key counts as NOT NULL whatever the table allows, so that a null is rejected with its record.
            keyColumns.forEach(column -> columns.add(column.withNullable(false)));
            this.gathered = new LanceSchema(columns);
        }

        /** @throws RejectedRecordException if a value does not fit its column */
        void add(RowData row) {
            append(row);
            flushIfFull();
        }

        void add(RowData row, long address, long version) {
            append(row);
            addresses.add(address, version);
            flushIfFull();
        }

        private void append(RowData row) {
            RowBatchWriter writer = writer();
            long before = writer.sizeInBytes();
            try {
                writer.write(row);
            } catch (SchemaMismatchException e) {
                throw new RejectedRecordException(e);
            }
            order.add(position);
            bytes += writer.sizeInBytes() - before + BYTES_PER_ROW;
        }

        private void flushIfFull() {
            if (bytes >= maxBytes) {
                flush();
            }
        }

        private RowBatchWriter writer() {
            if (rows == null) {
                rows = new RowBatchWriter(gathered, type, context.schemas().fileVersion(), context.allocator());
                position = open.size();
                // The first type's share is left out, or a very wide row would be flushed alone.
                bytes += open.isEmpty()
                        ? 0
                        : Math.min(maxBytes / 8, (long) BYTES_PER_OPEN_COLUMN * type.getFieldCount());
                open.add(this);
            }
            return rows;
        }

        private MutationWriter.TargetedRows finish() {
            return new MutationWriter.TargetedRows(stored, writer().finish(), key, addresses, removal);
        }

        private void release() {
            writer().close();
            rows = null;
            addresses = new RowTargets();
        }
    }
}
