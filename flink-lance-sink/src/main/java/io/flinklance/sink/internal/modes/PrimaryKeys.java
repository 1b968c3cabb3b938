package io.flinklance.sink.internal.modes;

import io.flinklance.sink.internal.RejectedRecordException;
import java.util.List;
import org.apache.flink.table.types.logical.RowType;

/** Checks that input has a usable primary key. */
final class PrimaryKeys {
    private PrimaryKeys() {}

    /** @throws RejectedRecordException if records of this type have no usable key */
    static void requireIn(RowType type, List<String> key) {

        for (String column : key) {
            int position = type.getFieldIndex(column);
            if (position < 0) {
                throw new RejectedRecordException(
                        "The record lacks the primary key column '" + column + "'. Add it to every record.");
            }
            if (!type.getTypeAt(position).getChildren().isEmpty()) {
                throw new RejectedRecordException("The primary key column '" + column + "' is "
                        + type.getTypeAt(position) + ". Use columns that are not arrays, maps or rows.");
            }
        }
    }
}
