package io.flinklance.sql.internal.metadata;

import io.flinklance.common.internal.TableLocation;
import io.flinklance.internal.connector.OpenTable;
import java.util.Iterator;
import java.util.Objects;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.io.NonParallelInput;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.table.connector.RuntimeConverter;
import org.apache.flink.table.connector.source.DynamicTableSource.DataStructureConverter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** Produces a metadata table's rows in one task. */
final class MetadataInput extends GenericInputFormat<RowData> implements NonParallelInput {
    private static final long serialVersionUID = 1L;

    private final MetadataTable table;
    private final TableLocation location;
    private final @Nullable Long version;
    private final SnapshotRange range;
    private final long limit;
    private final DataStructureConverter converter;
    private transient @Nullable OpenTable open;
    private transient @Nullable Iterator<Row> rows;

    MetadataInput(
            MetadataTable table,
            TableLocation location,
            @Nullable Long version,
            SnapshotRange range,
            long limit,
            DataStructureConverter converter) {
        this.table = table;
        this.location = location;
        this.version = version;
        this.range = range;
        this.limit = limit;
        this.converter = converter;
    }

    @Override
    public void open(GenericInputSplit split) {
        converter.open(RuntimeConverter.Context.create(getRuntimeContext().getUserCodeClassLoader()));
        open = location.open();
        rows = table.rows(open, version, range).limit(limit).iterator();
    }

    @Override
    public boolean reachedEnd() {
        return !Objects.requireNonNull(rows).hasNext();
    }

    @Override
    public RowData nextRecord(RowData reuse) {
        return (RowData) Objects.requireNonNull(
                converter.toInternal(Objects.requireNonNull(rows).next()));
    }

    @Override
    public void close() {
        if (open != null) {
            open.close();
            open = null;
        }
    }
}
