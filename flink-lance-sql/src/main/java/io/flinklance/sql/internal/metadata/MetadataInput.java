package io.flinklance.sql.internal.metadata;

import io.flinklance.common.internal.TableLocation;
import io.flinklance.internal.connector.OpenTable;
import java.io.Serializable;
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

    private final MetadataQuery query;
    private final DataStructureConverter converter;
    private transient @Nullable OpenTable open;
    private transient @Nullable Iterator<Row> rows;

    /** @param version the one to describe, or null for the latest */
    record MetadataQuery(
            MetadataTable table,
            TableLocation location,
            @Nullable Long version,
            SnapshotRange range,
            long limit) implements Serializable {}

    MetadataInput(MetadataQuery query, DataStructureConverter converter) {
        this.query = query;
        this.converter = converter;
    }

    @Override
    public void open(GenericInputSplit split) {
        converter.open(RuntimeConverter.Context.create(getRuntimeContext().getUserCodeClassLoader()));
        open = query.location.open();
        rows = query.table
                .rows(open, query.version, query.range)
                .limit(query.limit)
                .iterator();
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
