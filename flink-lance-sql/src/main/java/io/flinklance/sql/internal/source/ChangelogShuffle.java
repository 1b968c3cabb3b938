package io.flinklance.sql.internal.source;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

/**
 * Brings a changelog from its own parallelism to the job's, so that each row's changes stay in order. The planner cannot:
 * it refuses a changelog without a key, and looks for a key at its place in the DDL whatever the projection.
 */
record ChangelogShuffle(RowData.FieldGetter[] fields) implements KeySelector<RowData, Integer> {
    /** @param identity lists the positions at which all changes of one row agree; nested ones have no stable hash and are left out */
    static DataStream<RowData> apply(DataStream<RowData> rows, RowType type, IntStream identity) {
        RowData.FieldGetter[] fields = identity.filter(at -> type.getTypeAt(at).is(LogicalTypeFamily.PREDEFINED))
                .mapToObj(at -> RowData.createFieldGetter(type.getTypeAt(at), at))
                .toArray(RowData.FieldGetter[]::new);
        return rows.keyBy(new ChangelogShuffle(fields), Types.INT).map(row -> row, rows.getType());
    }

    @Override
    public Integer getKey(RowData row) {
        int hash = 0;
        for (RowData.FieldGetter field : fields) {
            Object value = field.getFieldOrNull(row);
            hash = 31 * hash + (value instanceof byte[] bytes ? Arrays.hashCode(bytes) : Objects.hashCode(value));
        }
        return hash;
    }
}
