package io.flinklance.cli.internal.output;

import io.flinklance.LanceException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** Gathers the one dictionary of a column from all of its batches. */
final class IpcDictionary implements AutoCloseable {
    private final String name;
    private final long capacity;
    private final FieldVector values;
    private final BaseIntVector indices;
    private final Map<Object, Integer> positions = new HashMap<>();

    IpcDictionary(Field field, BufferAllocator allocator) {
        ArrowType.Int indexType = field.getDictionary().getIndexType();
        this.name = field.getName();
        this.capacity = 1L << Math.min(Integer.SIZE, indexType.getBitWidth() - (indexType.getIsSigned() ? 1 : 0));
        this.values = Field.nullable(name, field.getType()).createVector(allocator);
        this.indices = (BaseIntVector) Field.nullable(name, indexType).createVector(allocator);
        values.allocateNew();
    }

    /** Returns the indices of the given values. They are valid until the next call. */
    FieldVector encode(FieldVector decoded) {
        indices.allocateNew();
        for (int row = 0; row < decoded.getValueCount(); row++) {
            if (!decoded.isNull(row)) {
                indices.setWithPossibleTruncate(row, positionOf(decoded, row));
            }
        }
        indices.setValueCount(decoded.getValueCount());
        return indices;
    }

    private int positionOf(FieldVector decoded, int row) {
        Object value = decoded.getObject(row);
        return positions.computeIfAbsent(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value, unused -> {
            if (positions.size() == capacity) {
                throw new LanceException("Column '" + name + "' has more than the " + capacity
                        + " distinct values that its dictionary type can hold in one Arrow file."
                        + " Leave it out with --columns, or use --format jsonl.");
            }
            values.copyFromSafe(row, positions.size(), decoded);
            return positions.size();
        });
    }

    ArrowRecordBatch values() {
        values.setValueCount(positions.size());
        return new VectorUnloader(VectorSchemaRoot.of(values)).getRecordBatch();
    }

    @Override
    public void close() {
        values.close();
        indices.close();
    }
}
