package io.flinklance.sink.internal.modes;

import io.flinklance.internal.connector.model.RowTargets;
import io.flinklance.sink.internal.PerType;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Sends all rows of a key to one writer, even if their types hold the key in different places or widths. */
public final class KeyRouter implements Router {
    private static final long serialVersionUID = 1L;

    private final List<String> key;
    private transient @Nullable PerType<RowData.FieldGetter[]> getters;

    public KeyRouter(List<String> key) {
        this.key = List.copyOf(key);
    }

    @Override
    public int channel(RowType type, RowData row, int channels) {
        if (getters == null) {
            getters = new PerType<>(this::gettersOf);
        }
        long hash = 0;
        for (RowData.FieldGetter getter : getters.get(type)) {
            hash = RowTargets.hash(hash, hashOf(getter.getFieldOrNull(row)));
        }
        return Math.floorMod(hash, channels);
    }

    /** A row that lacks its key goes anywhere, and its writer rejects it. */
    private RowData.FieldGetter[] gettersOf(RowType type) {
        return key.stream()
                .mapToInt(type::getFieldIndex)
                .filter(position -> position >= 0)
                .mapToObj(position ->
                        RowData.createFieldGetter(type.getTypeAt(position).copy(true), position))
                .toArray(RowData.FieldGetter[]::new);
    }

    private static long hashOf(@Nullable Object value) {
        if (value instanceof Number number) {
            return Double.doubleToLongBits(number.doubleValue());
        }
        if (value instanceof DecimalData decimal) {
            return hashOf(decimal.toBigDecimal());
        }
        if (value instanceof byte[] bytes) {
            return Arrays.hashCode(bytes);
        }
        return value == null ? 0 : value.hashCode();
    }
}
