package io.flinklance.benchmarks.peers;

import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.flink.table.data.RowData;

/** Rows to Arrow through Arrow's own setters, with vectors copied in bulk. It shares no code with the connector. */
final class PlainArrowWriter implements AutoCloseable {
    private interface Setter {
        void set(RowData row, int index);
    }

    private final VectorSchemaRoot batch;
    private final Setter[] setters;
    private final Consumer<VectorSchemaRoot> sink;
    private final int batchRows;
    private int count;

    /** Hands about 60 MB at a time to the sink. */
    PlainArrowWriter(Workload workload, BufferAllocator allocator, Consumer<VectorSchemaRoot> sink) {
        this.batch = VectorSchemaRoot.create(workload.lanceSchema().toArrow(), allocator);
        this.sink = sink;
        this.batchRows = switch (workload) {
            case EVENTS -> 500_000;
            case VECTORS -> 20_000;
            case WIDE -> 10_000;
        };
        this.setters = new Setter[batch.getFieldVectors().size()];
        for (int i = 0; i < setters.length; i++) {
            batch.getVector(i).setInitialCapacity(batchRows);
            setters[i] = setter(batch.getVector(i), i);
        }
    }

    private static Setter setter(FieldVector vector, int position) {
        if (vector instanceof BigIntVector longs) {
            return (row, index) -> longs.set(index, row.getLong(position));
        } else if (vector instanceof IntVector ints) {
            return (row, index) -> ints.set(index, row.getInt(position));
        } else if (vector instanceof Float8Vector doubles) {
            return (row, index) -> doubles.set(index, row.getDouble(position));
        } else if (vector instanceof Float4Vector floats) {
            return (row, index) -> floats.set(index, row.getFloat(position));
        } else if (vector instanceof TimeStampVector times) {
            return (row, index) ->
                    times.set(index, row.getTimestamp(position, 3).getMillisecond());
        } else if (vector instanceof VarCharVector strings) {
            return (row, index) ->
                    strings.setSafe(index, row.getString(position).toBytes());
        }
        FixedSizeListVector vectors = (FixedSizeListVector) vector;
        return (row, index) -> setVector(vectors, index, row.getArray(position).toFloatArray());
    }

    private static void setVector(FixedSizeListVector vectors, int index, float[] values) {
        FieldVector items = vectors.getDataVector();
        long first = (long) index * values.length;
        vectors.setNotNull(index);
        items.getValidityBuffer().setOne(first / Byte.SIZE, values.length / Byte.SIZE);
        items.getDataBuffer()
                .nioBuffer(first * Float.BYTES, values.length * Float.BYTES)
                .order(ByteOrder.nativeOrder())
                .asFloatBuffer()
                .put(values);
    }

    void write(RowData row) {
        if (count == 0) {
            batch.allocateNew();
        }
        for (int i = 0; i < setters.length; i++) {
            if (!row.isNullAt(i)) {
                setters[i].set(row, count);
            }
        }
        if (++count == batchRows) {
            flush();
        }
    }

    void flush() {
        if (count > 0) {
            batch.setRowCount(count);
            sink.accept(batch);
            count = 0;
        }
    }

    @Override
    public void close() {
        flush();
        batch.close();
    }
}
