package io.flinklance.common.internal.write;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.types.TypeFit;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceSchema;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Gathers Flink rows into an Arrow batch that has the table's types. It keeps no reference to a row, and reuses its
 * buffers from batch to batch. They grow by doubling, so they take more memory than {@link #sizeInBytes}.
 */
public final class RowBatchWriter implements AutoCloseable {
    /** Buffers this many times larger than the last batch needed are given back. */
    private static final int WASTE_FACTOR = 8;

    private static final long ALWAYS_KEPT_BYTES = 4 << 20;

    private final BatchContext context;
    private final StructWriter columns;
    private final VectorSchemaRoot batch;
    private final int arity;
    private final long fixedBytesPerRow;
    private int rowCount;

    /** Creates a writer for a table of the newest file version. */
    public RowBatchWriter(LanceSchema target, RowType input, BufferAllocator allocator) {
        this(target, input, FileVersion.V2_2, allocator);
    }

    /**
     * Fails if an input type does not fit its column.
     *
     * @param target the columns to write. They match the input's by name: other input is ignored, and a column without
     *     input is null.
     */
    public RowBatchWriter(LanceSchema target, RowType input, FileVersion version, BufferAllocator allocator) {
        for (RowType.RowField field : input.getFields()) {
            target.field(field.getName()).ifPresent(column -> TypeFit.checkWritable(column, field.getType()));
        }
        Schema schema = target.toWritableArrow();
        Field rowStruct = new Field("", FieldType.notNullable(ArrowType.Struct.INSTANCE), schema.getFields());
        context = new BatchContext(allocator, version);
        columns = new StructWriter(new ColumnWriter.WriteTarget(rowStruct, input, "", context));
        batch = VectorSchemaRoot.create(schema, allocator);
        arity = input.getFieldCount();
        fixedBytesPerRow = columns.fixedBytes();
    }

    /**
     * Adds a row, whatever its kind.
     *
     * @throws SchemaMismatchException if a value does not fit its column. The batch is then as it was before.
     */
    public void write(RowData row) {
        requireArity(row, arity);
        columns.reserve(rowCount + 1L);
        long bytesBefore = context.variableBytes;
        try {
            columns.writeFields(row, rowCount);
        } catch (RuntimeException e) {
            columns.truncate(rowCount);
            context.variableBytes = bytesBefore;
            throw e;
        }
        rowCount++;
    }

    public int rowCount() {
        return rowCount;
    }

    /** Returns the size of the values in the batch. */
    public long sizeInBytes() {
        return rowCount * fixedBytesPerRow + context.variableBytes;
    }

    /** Returns the memory that the buffers take. */
    long allocatedBytes() {
        return context.allocatedBytes;
    }

    /** Returns the rows so far, without a copy. The batch belongs to this writer and is valid until {@link #reset}. */
    public VectorSchemaRoot finish() {
        List<ArrowFieldNode> nodes = new ArrayList<>();
        List<ArrowBuf> buffers = new ArrayList<>();
        columns.exportChildren(rowCount, nodes, buffers);
        try (ArrowRecordBatch contents = new ArrowRecordBatch(rowCount, nodes, buffers)) {
            new VectorLoader(batch).load(contents);
        }
        return batch;
    }

    /** Starts the next batch. */
    public void reset() {
        batch.clear();
        if (context.allocatedBytes > ALWAYS_KEPT_BYTES + WASTE_FACTOR * sizeInBytes()) {
            columns.release();
        } else {
            columns.truncate(0);
        }
        rowCount = 0;
        context.variableBytes = 0;
    }

    @Override
    public void close() {
        batch.close();
        columns.release();
        rowCount = 0;
        context.variableBytes = 0;
    }

    public static void requireArity(RowData row, int arity) {
        if (row.getArity() != arity) {
            throw new SchemaMismatchException(
                    "A row has " + row.getArity() + " fields, but its type has " + arity + ".");
        }
    }
}
