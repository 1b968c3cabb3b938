package io.flinklance.sink.internal.modes;

import io.flinklance.internal.connector.model.RowTargets;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Sends all rows of a key to one writer, even if their types hold the key in different places or widths. */
public record KeyRouter(List<String> key) implements Router {
    /** A row that lacks its key goes anywhere, and its writer rejects it. */
    @Override
    public ToLongFunction<RowData> hashOf(RowType type) {
        RowData.FieldGetter[] getters = key.stream()
                .mapToInt(type::getFieldIndex)
                .filter(position -> position >= 0)
                .mapToObj(position ->
                        RowData.createFieldGetter(type.getTypeAt(position).copy(true), position))
                .toArray(RowData.FieldGetter[]::new);
        return row -> {
            long hash = 0;
            for (RowData.FieldGetter getter : getters) {
                hash = RowTargets.hash(hash, valueHash(getter.getFieldOrNull(row)));
            }
            return hash;
        };
    }

    private static long valueHash(@Nullable Object value) {
        if (value instanceof Number number) {
            return Double.doubleToLongBits(number.doubleValue());
        }
        if (value instanceof DecimalData decimal) {
            return valueHash(decimal.toBigDecimal());
        }
        if (value instanceof byte[] bytes) {
            return Arrays.hashCode(bytes);
        }
        return value == null ? 0 : value.hashCode();
    }
}
