package io.flinklance.benchmarks.peers;

import io.flinklance.common.internal.read.BatchRows;
import io.flinklance.common.internal.read.ColumnView;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.types.RowKind;

/** A sum over rows, so that their order does not matter, of a hash of every scanned field of the row. */
final class Checksum {
    private static final long MULTIPLIER = 0x9e3779b97f4a7c15L;

    private final RowType type;
    private final int[] positions;
    private final LogicalTypeRoot[] kinds;
    private final int timestampPrecision;
    private long sum;

    /** Over all fields of the type. */
    Checksum(RowType type) {
        this(type, IntStream.range(0, type.getFieldCount()).toArray());
    }

    private Checksum(RowType type, int[] positions) {
        List<LogicalType> types =
                IntStream.of(positions).mapToObj(type::getTypeAt).toList();
        this.type = type;
        this.positions = positions;
        this.kinds = types.stream().map(LogicalType::getTypeRoot).toArray(LogicalTypeRoot[]::new);
        this.timestampPrecision = types.stream()
                .mapToInt(field -> field instanceof TimestampType timestamp ? timestamp.getPrecision() : 0)
                .max()
                .orElse(0);
    }

    /** What a scan must arrive at, from the generator alone. */
    static long expected(Workload workload, long rows) {
        Checksum checksum = new Checksum(workload.type(), workload.scannedPositions());
        LongFunction<RowData> generator = workload.generator();
        for (long id = 0; id < rows; id++) {
            checksum.add(generator.apply(id));
        }
        return checksum.sum;
    }

    void add(VectorSchemaRoot batch) {
        ColumnView[] columns = new ColumnView[type.getFieldCount()];
        Arrays.setAll(columns, i -> ColumnView.of(batch.getVector(i), type.getTypeAt(i)));
        try (BatchRows rows = new BatchRows(columns)) {
            for (int i = 0; i < batch.getRowCount(); i++) {
                add(rows.row(i, RowKind.INSERT));
            }
        }
    }

    void add(RowData row) {
        long hash = 1;
        for (int i = 0; i < positions.length; i++) {
            hash = (hash + (row.isNullAt(positions[i]) ? -1 : hash(row, positions[i], kinds[i]))) * MULTIPLIER;
        }
        sum += hash ^ (hash >>> 32);
    }

    private long hash(RowData row, int position, LogicalTypeRoot kind) {
        return switch (kind) {
            case BIGINT -> row.getLong(position);
            case INTEGER -> row.getInt(position);
            case DOUBLE -> Double.doubleToRawLongBits(row.getDouble(position));
            case FLOAT -> Float.floatToRawIntBits(row.getFloat(position));
            case VARCHAR -> hash((BinaryStringData) row.getString(position));
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                row.getTimestamp(position, timestampPrecision).getMillisecond();
            case ARRAY -> hash(row.getArray(position).toFloatArray());
            default -> throw new IllegalArgumentException("no workload has " + kind);
        };
    }

    /** Every byte, a word at a time; the last word overlaps the one before it. No workload has a shorter string. */
    private static long hash(BinaryStringData text) {
        BinaryStringData whole = text.getSegments().length == 1 ? text : text.copy();
        MemorySegment bytes = whole.getSegments()[0];
        int last = whole.getOffset() + whole.getSizeInBytes() - Long.BYTES;
        long hash = bytes.getLong(last) + whole.getSizeInBytes();
        for (int at = whole.getOffset(); at < last; at += Long.BYTES) {
            hash = Long.rotateLeft(hash, 7) + bytes.getLong(at);
        }
        return hash;
    }

    private static long hash(float[] values) {
        int hash = 0;
        for (float value : values) {
            hash += Float.floatToRawIntBits(value);
        }
        return hash;
    }

    long sum() {
        return sum;
    }
}
