package io.flinklance.sink.internal.modes;

import static io.flinklance.sink.internal.AddressColumns.ADDRESS;
import static io.flinklance.sink.internal.AddressColumns.VERSION;

import io.flinklance.sink.internal.AddressColumns;
import io.flinklance.sink.internal.LanceSinkOptions;
import io.flinklance.sink.internal.RejectedRecordException;
import io.flinklance.sink.internal.SinkSettings;
import io.flinklance.sink.internal.columns.FollowedType;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/**
 * Which columns of an input type name the row, and which are to be filled.
 *
 * @param key empty if rows are named by address
 */
record FillInput(RowType type, List<String> key, List<String> filled) {

    /** Returns the input of every record, if its type is known when the job is built. */
    static Optional<FillInput> fixed(SinkSettings settings) {
        if (settings.find(LanceSinkOptions.EXPAND_COLUMN).isPresent()) {
            settings.fixedColumns().ifPresent(type -> of(type, settings));
            return Optional.empty();
        }
        return settings.fixedType().map(type -> {
            for (String column : settings.find(LanceSinkOptions.FILL_ONLY).orElse(List.of())) {
                require(
                        type.getFieldIndex(column) >= 0,
                        "'" + LanceSinkOptions.FILL_ONLY.key() + "' lists '" + column + "', but the input has "
                                + type.getFieldNames() + ".");
            }
            FillInput input = of(type, settings);
            require(
                    !input.filled.isEmpty(),
                    "'sink.mode' = 'fill-columns' has nothing to fill: " + type.getFieldNames()
                            + " only name the row. Add the columns to fill.");
            return input;
        });
    }

    /** @throws RejectedRecordException if records of this type do not name a row */
    static FillInput of(RowType type, SinkSettings settings) {
        List<String> key = settings.rowKey();
        BufferingWriter.requireKeyIn(type, key);
        for (String column : key.isEmpty() ? List.of(ADDRESS, VERSION) : List.<String>of()) {
            int position = type.getFieldIndex(column);
            require(
                    position >= 0 && type.getTypeAt(position).is(LogicalTypeRoot.BIGINT),
                    "'sink.mode' = 'fill-columns' needs either a primary key or the plain columns " + ADDRESS
                            + " BIGINT and " + VERSION + " BIGINT, and the input is " + type + ".");
        }
        Optional<List<String>> only = settings.find(LanceSinkOptions.FILL_ONLY);
        // Listing the expanded map stands for its keys, which are the columns that the declared type lacks.
        boolean keysListed = settings.find(LanceSinkOptions.EXPAND_COLUMN)
                .filter(only.orElse(List.of())::contains)
                .isPresent();
        List<String> declared = settings.fixedColumns().orElse(type).getFieldNames();
        List<String> filled = type.getFieldNames().stream()
                .filter(name -> !key.contains(name) && !AddressColumns.has(name))
                .filter(name -> only.isEmpty() || only.get().contains(name) || (keysListed && !declared.contains(name)))
                .toList();
        return new FillInput(type, key, filled);
    }

    /** Returns the same input under the table's names, without the columns that the table has dropped. */
    FillInput as(FollowedType followed) {
        return new FillInput(followed.stored(), followed.storedKey(key), followed.storedNames(filled));
    }

    /** Returns the key and the columns to fill. */
    RowType tableColumns() {
        return new RowType(
                false,
                type.getFields().stream()
                        .filter(field -> key.contains(field.getName()) || filled.contains(field.getName()))
                        .toList());
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw new RejectedRecordException(message);
        }
    }
}
