package io.flinklance.source.internal;

import io.flinklance.common.internal.read.ColumnView;
import io.flinklance.internal.connector.model.ChangeBatch;
import java.util.Arrays;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;

/** Each of these columns tells something about a row besides its values. */
public enum MetadataColumn {
    VERSION("_version"),
    COMMIT_TIME("_commit_time"),
    ROW_ADDRESS("_rowaddr"),
    ROW_ID("_rowid");

    private final String key;

    MetadataColumn(String key) {
        this.key = key;
    }

    public static MetadataColumn named(String key) {
        return Arrays.stream(values())
                .filter(column -> column.key.equals(key))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("There is no metadata column '" + key
                        + "'. Choose from "
                        + Arrays.stream(values()).map(MetadataColumn::key).toList() + "."));
    }

    public String key() {
        return key;
    }

    public LogicalType type() {
        return this == COMMIT_TIME ? new LocalZonedTimestampType(false, 3) : new BigIntType(false);
    }

    public ColumnView view(ChangeBatch batch) {
        return switch (this) {
            case VERSION -> ColumnView.constant(batch.commit().version());
            case COMMIT_TIME ->
                ColumnView.constant(TimestampData.fromEpochMillis(batch.commit().timeMillis()));
            case ROW_ADDRESS -> ColumnView.longs(batch::rowAddress);
            case ROW_ID -> ColumnView.longs(batch::rowId);
        };
    }
}
