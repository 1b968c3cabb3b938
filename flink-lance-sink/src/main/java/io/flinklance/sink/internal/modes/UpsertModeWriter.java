package io.flinklance.sink.internal.modes;

import io.flinklance.SchemaMismatchException;
import io.flinklance.internal.connector.MutationWriter;
import io.flinklance.internal.connector.VersionDetails;
import io.flinklance.internal.connector.WriteColumns;
import io.flinklance.internal.connector.WriteResult.Upserted;
import io.flinklance.internal.schema.LanceField;
import io.flinklance.sink.internal.PerType;
import io.flinklance.sink.internal.columns.FollowedType;
import io.flinklance.sink.internal.spi.ModeWriter;
import io.flinklance.sink.internal.spi.WriterContext;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** Writes insertions and new values as rows, and retractions as keys alone. */
final class UpsertModeWriter implements ModeWriter<Upserted> {
    private final WriterContext context;
    private final List<String> keyNames;
    private final RowBuffers<Upserted> buffers;
    private final PerType<RowBuffers<Upserted>.Buffer> rows = new PerType<>(this::openRows);
    private final PerType<RowBuffers<Upserted>.Buffer> removals = new PerType<>(this::openRemovals);

    UpsertModeWriter(WriterContext context) {
        this.context = context;
        this.keyNames = context.settings().primaryKey();
        this.buffers = new RowBuffers<>(
                context, version -> MutationWriter.ofUpserts(context.table(), version, context.allocator()));
    }

    @Override
    public void write(RowType type, RowData row) {
        (ModeWriter.isRetraction(row) ? removals : rows).get(type).add(row);
    }

    private RowBuffers<Upserted>.Buffer openRows(RowType type) {
        FollowedType followed = context.schemas().follow(type);
        List<String> storedKey = requireKey(followed);
        WriteColumns admitted = context.schemas().admitNewRows(followed.stored());
        return buffers.keyed(followed.stored(), admitted, admitted.select(storedKey));
    }

    /** A retraction may lack every column but the key, or have nulls in them. */
    private RowBuffers<Upserted>.Buffer openRemovals(RowType type) {
        FollowedType followed = context.schemas().follow(type);
        RowType stored = followed.stored();
        List<RowType.RowField> keyFields = requireKey(followed).stream()
                .map(name -> stored.getFields().get(stored.getFieldIndex(name)))
                .toList();
        return buffers.removals(stored, context.schemas().admit(new RowType(false, keyFields)));
    }

    /** Returns the key's names in the table. A key that it cannot match is no fault of one record, so it is never skipped. */
    private List<String> requireKey(FollowedType type) {
        PrimaryKeys.requireIn(type.input(), keyNames);
        List<String> storedKey = type.storedKey(keyNames);
        VersionDetails table = context.schemas().version();
        if (table == null) {
            return storedKey;
        }
        boolean keepsRows = table.hasFragments() && !context.settings().overwrites();
        for (String name : storedKey) {
            LanceField column = table.schema().field(name).orElse(null);
            if (column == null && keepsRows) {
                throw new SchemaMismatchException("The table has rows but no column '" + name
                        + "', so the primary key would match none of them. Correct its name, or add and fill the column"
                        + " first.");
            }
            if (column != null && column.isJson()) {
                throw new SchemaMismatchException("The key column '" + name
                        + "' holds JSON, whose text Lance does not keep. Use a string column as the key.");
            }
        }
        return storedKey;
    }

    @Override
    public List<Upserted> prepareCommit() {
        List<Upserted> parts = buffers.finish();
        close();
        return parts;
    }

    @Override
    public void close() {
        rows.clear();
        removals.clear();
        buffers.close();
    }
}
