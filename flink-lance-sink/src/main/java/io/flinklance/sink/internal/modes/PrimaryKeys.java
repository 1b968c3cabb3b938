package io.flinklance.sink.internal.modes;

import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.SinkSettings;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.RowType;

/** Checks that input has a usable primary key. */
public final class PrimaryKeys {
    private PrimaryKeys() {}

    /** @throws IllegalArgumentException if the input's type is known and its key is of no use */
    public static void requireUsable(SinkSettings settings) {
        settings.fixedType()
                .flatMap(type -> problem(type, settings.primaryKey()))
                .ifPresent(problem -> {
                    throw new IllegalArgumentException(problem);
                });
    }

    /** @throws RejectedRecordException if records of this type have no usable key */
    public static void requireIn(RowType type, List<String> key) {
        problem(type, key).ifPresent(problem -> {
            throw new RejectedRecordException(problem);
        });
    }

    private static Optional<String> problem(RowType type, List<String> key) {
        for (String column : key) {
            int position = type.getFieldIndex(column);
            if (position < 0) {
                return Optional.of("The record lacks the primary key column '" + column + "'. Add it to every record.");
            }
            if (!type.getTypeAt(position).getChildren().isEmpty()) {
                return Optional.of("The primary key column '" + column + "' is " + type.getTypeAt(position)
                        + ". Use columns that are not arrays, maps or rows.");
            }
        }
        return Optional.empty();
    }
}
