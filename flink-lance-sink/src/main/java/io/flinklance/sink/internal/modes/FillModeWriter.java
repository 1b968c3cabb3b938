package io.flinklance.sink.internal.modes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.common.internal.types.LeftOut;
import io.flinklance.internal.connector.MutationWriter;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.connector.WriteColumns;
import io.flinklance.internal.schema.FileVersion;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.sink.internal.AddressColumns;
import io.flinklance.sink.internal.RejectedRecordException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Stages each record's values for the row that it names. A retraction by key takes its values back, leaving nulls. */
final class FillModeWriter extends BufferingWriter {
    private boolean declaredColumnsFit;

    FillModeWriter(WriterContext context) {
        super(context);
    }

    @Override
    MutationWriter newFiles(FileVersion version) {
        return MutationWriter.ofFills(context.table(), version, context.allocator());
    }

    @Override
    public void write(RowType type, RowData row) {
        if (!declaredColumnsFit) {
            context.settings().fixedColumns().ifPresent(this::requireFit);
            declaredColumnsFit = true;
        }
        super.write(type, row);
    }

    /** Columns that every record has are no fault of one record: skipping would discard the whole input. */
    private void requireFit(RowType declared) {
        try {
            open(declared, false);
        } catch (RejectedRecordException e) {
            throw new SchemaMismatchException(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    Consumer<RowData> open(RowType type, boolean retraction) {
        FillInput input =
                FillInput.of(type, context.settings()).as(context.schemas().follow(type));
        VersionDetails table = context.schemas().version();
        if (table == null) {
            throw context.table().notFound();
        }
        for (String column : input.key()) {
            if (table.schema().field(column).isEmpty()) {
                throw new RejectedRecordException("The table has no column '" + column
                        + "' to find its rows by. Declare a primary key on columns that it has.");
            }
        }
        if (retraction && input.key().isEmpty()) {
            throw new RejectedRecordException(
                    "The record is a retraction, and a fill by row address takes only values. Filter retractions out.");
        }
        WriteColumns admitted = context.schemas().admit(input.tableColumns());
        List<String> filled = input.filled().stream()
                .filter(column ->
                        !retraction || admitted.schema().requireField(column).nullable())
                .toList();
        if (filled.isEmpty()) {
            return row -> {};
        }
        WriteColumns stored = admitted.select(filled);
        stored.schema().fields().forEach(column -> column.forEachField(FillModeWriter::refuseBlob));
        if (input.key().isEmpty()) {
            return byAddress(type, new Buffer(input.type(), stored, null, false));
        }
        WriteColumns key = admitted.select(input.key());
        return new Buffer(retraction ? withKeyOnly(input) : input.type(), stored, key, false)::add;
    }

    private static void refuseBlob(LanceField field) {
        if (field.isBlob()) {
            throw new RejectedRecordException(
                    "'" + field.name() + "' holds blobs, which cannot be filled. Upsert whole rows instead.");
        }
    }

    /** Columns are matched by name, and one that has no input is null, so all but the key are left out. */
    private static RowType withKeyOnly(FillInput input) {
        return new RowType(
                false,
                input.type().getFields().stream()
                        .map(field -> input.key().contains(field.getName())
                                ? field
                                : new RowType.RowField(LeftOut.name(field.getName()), field.getType()))
                        .toList());
    }

    private static Consumer<RowData> byAddress(RowType type, Buffer buffer) {
        int address = type.getFieldIndex(AddressColumns.ADDRESS);
        int version = type.getFieldIndex(AddressColumns.VERSION);
        return row -> {
            if (row.isNullAt(address) || row.isNullAt(version)) {
                throw new RejectedRecordException("The record names no row: its " + AddressColumns.ADDRESS + " or "
                        + AddressColumns.VERSION + " is null. Pass both on from the Lance source.");
            }
            buffer.add(row, row.getLong(address), row.getLong(version));
        };
    }

    @Override
    public void close() {
        declaredColumnsFit = false;
        super.close();
    }
}
