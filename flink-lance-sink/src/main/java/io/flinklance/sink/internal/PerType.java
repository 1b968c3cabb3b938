package io.flinklance.sink.internal;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.table.types.logical.RowType;

/** Keeps what was worked out for each row type. Instances are tried first, since hashing a type visits every column. */
public final class PerType<V> {
    private static final int MAX_TYPES = 1024;

    private final Function<RowType, V> create;
    private final IdentityHashMap<RowType, V> byInstance = new IdentityHashMap<>();
    private final Map<RowType, V> byValue = new HashMap<>();

    public PerType(Function<RowType, V> create) {
        this.create = create;
    }

    public V get(RowType type) {
        V value = byInstance.get(type);
        if (value == null) {
            if (byInstance.size() == MAX_TYPES) {
                byInstance.clear();
            }
            if (byValue.size() == MAX_TYPES) {
                byValue.clear();
            }
            value = byValue.computeIfAbsent(type, create);
            byInstance.put(type, value);
        }
        return value;
    }

    public void clear() {
        byInstance.clear();
        byValue.clear();
    }
}
