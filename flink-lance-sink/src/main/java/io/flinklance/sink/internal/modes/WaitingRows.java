package io.flinklance.sink.internal.modes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.write.RowBatchWriter;
import io.flinklance.sink.internal.RejectedRecordException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

/** Copies of rows whose type has no open writer, gathered by type so that they can share a file. */
final class WaitingRows {
    private static final int BYTES_PER_ROW = 128;
    private static final int BYTES_PER_COLUMN = 128;

    private record RowsOfType(RowDataSerializer copier, List<RowData> rows) {}

    private final Map<RowType, RowsOfType> byType = new LinkedHashMap<>();
    private long bytes;

    boolean isEmpty() {
        return byType.isEmpty();
    }

    long bytes() {
        return bytes;
    }

    /** @throws RejectedRecordException if the row cannot be copied as it is */
    void add(RowType type, RowData row) {
        try {
            RowBatchWriter.requireArity(row, type.getFieldCount());
        } catch (SchemaMismatchException e) {
            throw new RejectedRecordException(e);
        }
        RowsOfType ofType = byType.computeIfAbsent(type, this::start);
        BinaryRowData copy = ofType.copier().toBinaryRow(row).copy();
        ofType.rows().add(copy);
        bytes += copy.getSizeInBytes() + BYTES_PER_ROW;
    }

    private RowsOfType start(RowType type) {
        try {
            RowDataSerializer copier = new RowDataSerializer(type);
            bytes += (long) BYTES_PER_COLUMN * type.getFieldCount();
            return new RowsOfType(copier, new ArrayList<>());
        } catch (UnsupportedOperationException e) {
            throw new RejectedRecordException(
                    "A column has a type that Flink cannot copy: " + e.getMessage() + ". Cast it before the sink.");
        }
    }

    Map<RowType, List<RowData>> takeAll() {
        Map<RowType, List<RowData>> all = new LinkedHashMap<>();
        byType.forEach((type, ofType) -> all.put(type, ofType.rows()));
        byType.clear();
        bytes = 0;
        return all;
    }
}
